// The CPU's solver: successive over-relaxation. Each thread takes a panel of lanes through all the stages.
#include <algorithm>

#include "flush_denormals.hpp"
#include "regnet/buffer.hpp"
#include "regnet/scratch.hpp"
#include "walk/job.hpp"

namespace regnet::walk {
namespace {

constexpr Index kThreadedWork = 1 << 14;  // edges times panels, below which starting a thread does not pay

template <class Real>
class Panels {
 public:
  Panels(const Job<Real>& job, WalkScores out, Team& team)
      : job_(job),
        out_(out),
        team_(team),
        kept_(job.kept()),
        importance_(job.importance(true, job.safe_relaxation)) {}

  WalkReport solve() {
    const Index n_panels = ceil_div(job_.n_lanes(), kLanes);
    const Index per_task = job_.system.n_edges() * n_panels < kThreadedWork ? n_panels : 1;
    std::vector<Worker> workers(std::min<Index>(team_.size(), n_panels));
    team_.for_each(n_panels / per_task, [&](Index task, int worker) {
      for (Index panel = task * per_task; panel < (task + 1) * per_task; ++panel) {
        solve_panel(panel * kLanes, workers[worker]);
      }
    });
    WalkReport all{0, true};
    for (const Worker& worker : workers) {
      all = {std::max(all.n_sweeps, worker.report.n_sweeps), all.converged && worker.report.converged};
    }
    return all;
  }

 private:
  static constexpr Index kLanes = kWidePanelBytes / sizeof(Real);

  using Line = CacheLine<Real>;

  struct Worker {
    std::unique_ptr<Line[]>
        memory;  // sized by the worker's first panel: only the last of all can be narrower
    WalkReport report{0, true};
  };

  void solve_panel(Index first_lane, Worker& worker) const {
    const System<Real>& system = job_.system;
    const Index n_lanes = std::min(kLanes, job_.n_lanes() - first_lane);
    const int bytes = n_lanes * sizeof(Real) > kNarrowPanelBytes ? kWidePanelBytes : kNarrowPanelBytes;
    const Index width = bytes / sizeof(Real);
    const Loops<Real> loops = REGNET_DISPATCH(walk_loops<Real>)(bytes);
    const Index n_lines = ceil_div(system.n_nodes() * bytes, kCacheLine);
    if (!worker.memory) worker.memory = make_scratch<Line>(2 * n_lines);
    Real* scores = reinterpret_cast<Real*>(&worker.memory[0]);
    Real* changes = reinterpret_cast<Real*>(&worker.memory[n_lines]);
    const auto [starts_begin, starts_end] = place_starts(first_lane, n_lanes, width, changes);
    for (const Stage& stage : system.stages) {
      const Sweep<Real> sweep{.rows = system.rows.data(),
                              .outer = system.outer.data(),
                              .sources = system.sources.get(),
                              .weights = system.weights.get(),
                              .kept = kept_.data(),
                              .importance = importance_.data(),
                              .measure_largest = job_.backwards,
                              .relaxation = Real(stage.cyclic ? job_.safe_relaxation : 1),
                              .scores = scores,
                              .changes = changes,
                              .begin = stage.begin,
                              .end = stage.end,
                              .starts_begin = starts_begin,
                              .starts_end = starts_end};
      Real measures[kLanes];
      const auto run = [&](bool first) {
        const FlushDenormals flush;
        (first ? loops.first_sweep : loops.next_sweep)(sweep, measures);
        return std::span<const Real>(measures, n_lanes);
      };
      job_.iterate(stage, first_lane, run, worker.report, team_);
    }
    read_out(loops, first_lane, n_lanes, scores);
  }

  // Returns the range of nodes that it has set.
  std::pair<Index, Index> place_starts(Index first_lane, Index n_lanes, Index width, Real* changes) const {
    const Sparse& starts = job_.starts;
    const Index* offsets = &starts.offsets[first_lane];
    if (offsets[0] == offsets[n_lanes]) return {0, 0};
    const auto [low, high] =
        std::ranges::minmax(std::span(&starts.columns[offsets[0]], offsets[n_lanes] - offsets[0]));
    std::fill(changes + low * width, changes + (high + Index(1)) * width, 0);
    for (Index lane = 0; lane < n_lanes; ++lane) {
      for (Index at = offsets[lane]; at < offsets[lane + 1]; ++at) {
        changes[starts.columns[at] * width + lane] += Real(starts.values[at]);
      }
    }
    return {low, high + Index(1)};
  }

  void read_out(const Loops<Real>& loops, Index first_lane, Index n_lanes, const Real* scores) const {
    const Readout readout{.offsets = job_.readout.offsets.data(),
                          .columns = job_.readout.columns.data(),
                          .values = job_.readout.values.data(),
                          .lane_scales = &job_.lane_scales[first_lane],
                          .n_rows = job_.readout.n_rows(),
                          .n_lanes = n_lanes,
                          .row_step = job_.row_step,
                          .lane_step = job_.lane_step};
    if (float* const* floats = std::get_if<float*>(&out_)) {
      loops.read_floats(readout, scores, *floats + first_lane * job_.lane_step);
    } else {
      loops.read_doubles(readout, scores, std::get<double*>(out_) + first_lane * job_.lane_step);
    }
  }

  const Job<Real>& job_;
  WalkScores out_;
  Team& team_;
  std::vector<std::uint8_t> kept_;
  std::vector<Real> importance_;
};

}  // namespace

WalkReport solve_on_cpu(AnyJob job, WalkScores scores, Team& team) {
  return std::visit([&](const auto* typed) { return Panels(*typed, scores, team).solve(); }, job);
}

}  // namespace regnet::walk
