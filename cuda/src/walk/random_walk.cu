// The GPU's solver: Jacobi sweeps over each stage, for as many panels of lanes as fit. A panel stops on its
// own, so the result does not depend on how the lanes were split.
#include "regnet/cuda/random_walk.hpp"

#include <numeric>

#include "graph.cuh"

namespace regnet::cuda {
namespace {

constexpr Index kMaxGridHeight = 65535;
constexpr Index kPanelRowBytes = 128;

// What one panel needs, in rows of its lanes.
struct PanelShape {
  Index n_nodes, n_pieces, n_blocks, n_results;
};

template <class Real, class Out>
class Batch {
 public:
  static constexpr Index kWidth = Lanes<Real>::kPerPanel;

  Batch(const walk::Job<Real>& job, const DeviceGraph<Real>& graph, PanelShape shape, Index n_panels,
        Team& team)
      : job_(job),
        graph_(graph),
        shape_(shape),
        team_(team),
        scores_(n_panels * shape.n_nodes * kThreadsPerNode),
        changes_(2 * scores_.size()),
        pieces_(n_panels * shape.n_pieces * kThreadsPerNode),
        block_measures_(n_panels * shape.n_blocks * kWidth),
        measures_(n_panels * kWidth),
        results_(n_panels * shape.n_results * kWidth),
        panels_(n_panels) {}

  static Index bytes_per_panel(PanelShape shape) {
    return (3 * shape.n_nodes + shape.n_pieces + shape.n_blocks + 1) * kPanelRowBytes +
           shape.n_results * kWidth * sizeof(Out) + sizeof(int);
  }

  void solve(Index first_lane, Index n_lanes, Out* out, WalkReport& report) {
    scores_.zero();
    Real* scores = reinterpret_cast<Real*>(scores_.data());
    launch(place_starts<Real>, {static_cast<unsigned>(n_lanes), kWarp}, graph_.starts.view(), first_lane,
           shape_.n_nodes, scores);
    for (const walk::Stage& stage : job_.system.stages) solve_stage(stage, first_lane, n_lanes, report);
    const Index n_rows = shape_.n_results;
    launch(read_out<Real, Out>, {blocks_for(n_rows * n_lanes, kWalkThreads), kWalkThreads},
           graph_.readout.view(), graph_.lane_scales.data() + first_lane, n_rows, n_lanes, job_.backwards,
           shape_.n_nodes, scores, results_.data());
    download(n_lanes, out + first_lane * job_.lane_step);
  }

 private:
  void solve_stage(const walk::Stage& stage, Index first_lane, Index n_lanes, WalkReport& report) {
    std::vector<int> moving(ceil_div(n_lanes, kWidth));
    std::iota(moving.begin(), moving.end(), 0);
    std::vector<Real> measures(n_lanes);
    const auto settled = [&](int panel) {
      const Index lane = panel * kWidth;
      return job_.settled(stage, first_lane + lane,
                          {&measures[lane], std::size_t(std::min(kWidth, n_lanes - lane))});
    };
    const auto run = [&](bool first) {
      panels_.upload(moving.data(), std::ssize(moving));
      sweep(stage, first, static_cast<unsigned>(moving.size()));
      measures_.download(measures.data(), n_lanes);
      std::erase_if(moving, settled);
      return std::span<const Real>(measures);
    };
    job_.iterate(stage, first_lane, run, report, team_);
  }

  void sweep(const walk::Stage& stage, bool first, unsigned n_panels) {
    const DeviceRows& rows = first ? graph_.outer : graph_.own;
    const Lanes<Real>* last_changes = changes_.data() + half_ * scores_.size();
    half_ = 1 - half_;
    const WalkSweep<Real> sweep{.edges = rows.edges(graph_.sources.data(), graph_.weights.data()),
                                .panels = panels_.data(),
                                .n_nodes = shape_.n_nodes,
                                .n_pieces = shape_.n_pieces,
                                .begin = stage.begin,
                                .end = stage.end,
                                .kept = graph_.kept.data(),
                                .importance = graph_.importance.data(),
                                .first = first,
                                .measure_largest = job_.backwards,
                                .from = first ? scores_.data() : last_changes,
                                .changes = changes_.data() + half_ * scores_.size(),
                                .scores = scores_.data(),
                                .pieces = pieces_.data(),
                                .block_measures = block_measures_.data()};
    const Index begin = rows.host.piece_offsets[stage.begin], end = rows.host.piece_offsets[stage.end];
    const unsigned n_blocks = blocks_for(stage.end - stage.begin, kNodesPerBlock);
    launch(sum_pieces<Real>, {dim3(blocks_for(end - begin, kNodesAtOnce), n_panels), kWalkThreads}, sweep,
           begin, end);
    launch(sweep_nodes<Real>, {dim3(n_blocks, n_panels), kWalkThreads}, sweep);
    launch(total_measures<Real>, {n_panels, kWalkThreads}, sweep, Index{n_blocks}, measures_.data());
  }

  void download(Index n_lanes, Out* out) const {
    const Index n_rows = shape_.n_results;
    if (job_.backwards || n_lanes == job_.n_lanes()) return results_.download(out, n_rows * n_lanes);
    std::vector<Out> part(n_rows * n_lanes);
    results_.download(part.data(), std::ssize(part));
    for (Index row = 0; row < n_rows; ++row)
      std::copy_n(&part[row * n_lanes], n_lanes, out + row * job_.row_step);
  }

  const walk::Job<Real>& job_;
  const DeviceGraph<Real>& graph_;
  PanelShape shape_;
  Team& team_;
  DeviceBuffer<Lanes<Real>> scores_, changes_, pieces_;
  DeviceBuffer<Real> block_measures_, measures_;
  DeviceBuffer<Out> results_;
  DeviceBuffer<int> panels_;
  int half_ = 0;  // of changes_, that the last sweep wrote
};

template <class Real, class Out>
WalkReport solve(const walk::Job<Real>& job, Out* out, Team& team) {
  using Solver = Batch<Real, Out>;
  std::vector<Index> own_offsets;
  for (const walk::RowParts& row : job.system.rows) own_offsets.push_back(row.earlier);
  const RowPieces own(std::move(own_offsets)), outer(job.system.outer);
  const Index n_nodes = job.system.n_nodes();
  const PanelShape shape{n_nodes, std::max(own.piece_offsets.back(), outer.piece_offsets.back()),
                         ceil_div(n_nodes, kNodesPerBlock), job.readout.n_rows()};
  const Index n_panels =
      items_that_fit(DeviceGraph<Real>::bytes(job, own, outer), Solver::bytes_per_panel(shape),
                     std::min(kMaxGridHeight, ceil_div(job.n_lanes(), Solver::kWidth)), "random_walk");
  const DeviceGraph<Real> graph(job, own, outer);
  Solver batch(job, graph, shape, n_panels, team);
  WalkReport report{0, true};
  for (Index first = 0, step = n_panels * Solver::kWidth; first < job.n_lanes(); first += step) {
    batch.solve(first, std::min(step, job.n_lanes() - first), out, report);
  }
  return report;
}

WalkReport solve_on_gpu(walk::AnyJob job, WalkScores scores, Team& team) {
  return std::visit([&](const auto* typed, auto* out) { return solve(*typed, out, team); }, job, scores);
}

}  // namespace

WalkReport random_walk(const WalkProblem& problem, WalkScores scores, Team& team) {
  return walk::solve_with(solve_on_gpu, problem, scores, team);
}

}  // namespace regnet::cuda
