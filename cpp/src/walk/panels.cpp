// The CPU's solver: each thread takes a panel of lanes through all the stages.
#include <algorithm>

#include "flush_denormals.hpp"
#include "regnet/buffer.hpp"
#include "walk/job.hpp"

namespace regnet::walk {
namespace {

constexpr Index kThreadedWork = 1 << 14;  // edges times panels, below which starting a thread does not pay

template <class Real>
class Panel {
 public:
  static constexpr Index kLanes = kWidePanelBytes / sizeof(Real);

  WalkReport report{0, true};

  void solve(const Job<Real>& job, Index first_lane, WalkScores out, Team& team) {
    const Index n_lanes = std::min(kLanes, job.n_lanes() - first_lane);
    const int bytes = n_lanes * sizeof(Real) > kNarrowPanelBytes ? kWidePanelBytes : kNarrowPanelBytes;
    const Index width = bytes / sizeof(Real);
    const Loops<Real> loops = REGNET_DISPATCH(walk_loops<Real>)(bytes);
    const System<Real>& system = job.system;
    set_starts(job, first_lane, n_lanes, width);
    for (const Stage& stage : system.stages) {
      inflow_.resize(std::max(std::ssize(inflow_), (stage.end - stage.begin) * width));
      const SweepArrays<Real> arrays{
          system.rows.data(),   system.sources.get(),
          system.weights.get(), job.importance.empty() ? nullptr : job.importance.data(),
          scores_.data(),       inflow_.data()};
      Real change[kLanes];
      const auto sweep = [&](bool first) {
        const FlushDenormals flush;
        (first ? loops.first_sweep : loops.sweep)(arrays, stage.begin, stage.end, change);
        return std::span<const Real>(change, n_lanes);
      };
      job.iterate(stage, first_lane, sweep, report, team);
    }
    const Sparse& matrix = job.readout;
    const Readout readout{matrix.offsets.data(), matrix.columns.data(),
                          matrix.values.data(),  &job.lane_scales[first_lane],
                          matrix.n_rows(),       n_lanes,
                          job.row_step,          job.lane_step};
    if (float* const* floats = std::get_if<float*>(&out)) {
      loops.read_floats(readout, scores_.data(), *floats + first_lane * job.lane_step);
    } else {
      loops.read_doubles(readout, scores_.data(), std::get<double*>(out) + first_lane * job.lane_step);
    }
  }

 private:
  void set_starts(const Job<Real>& job, Index first_lane, Index n_lanes, Index width) {
    const Sparse& starts = job.starts;
    scores_.assign(job.system.n_nodes() * width, 0);
    for (Index lane = 0; lane < n_lanes; ++lane) {
      for (Index at = starts.offsets[first_lane + lane]; at < starts.offsets[first_lane + lane + 1]; ++at) {
        scores_[starts.columns[at] * width + lane] += Real(starts.values[at]);
      }
    }
  }

  Buffer<Real> scores_, inflow_;
};

template <class Real>
WalkReport solve(const Job<Real>& job, WalkScores scores, Team& team) {
  const Index n_panels = ceil_div(job.n_lanes(), Panel<Real>::kLanes);
  const Index per_task = job.system.n_edges() * n_panels < kThreadedWork ? n_panels : 1;
  std::vector<Panel<Real>> panels(std::min<Index>(team.size(), n_panels));
  team.for_each(n_panels / per_task, [&](Index task, int worker) {
    for (Index panel = task * per_task; panel < (task + 1) * per_task; ++panel) {
      panels[worker].solve(job, panel * Panel<Real>::kLanes, scores, team);
    }
  });
  WalkReport all{0, true};
  for (const auto& panel : panels) {
    all = {std::max(all.n_sweeps, panel.report.n_sweeps), all.converged && panel.report.converged};
  }
  return all;
}

}  // namespace

WalkReport solve_on_cpu(AnyJob job, WalkScores scores, Team& team) {
  return std::visit([&](const auto* typed) { return solve(*typed, scores, team); }, job);
}

}  // namespace regnet::walk
