// A walk in the form that either device solves. All checks and error bounds come before it.
#pragma once

#include <algorithm>
#include <functional>
#include <variant>
#include <vector>

#include "walk/system.hpp"

namespace regnet::walk {

// For each lane, solve x = starts[lane] + A x and read out `readout * x`. Forwards, a lane is a seed and a
// row of the readout an output. Backwards, on the transposed matrix, it is the other way round.
template <class Real>
struct Job {
  System<Real> system;
  Sparse starts, readout;
  std::vector<double> lane_scales;
  Index row_step, lane_step;  // in the scores

  // A sweep's change is sum(importance * rise) over the nodes or, without importance, the largest rise.
  std::vector<Real> importance;
  std::vector<double> allowed_change;  // for each lane
  Index max_sweeps;

  Index n_lanes() const { return starts.n_rows(); }

  // Weighted errors add up over the stages; the largest error does not.
  bool settled(const Stage& stage, Index first_lane, std::span<const Real> change) const {
    if (stage.error_share == 0) return true;
    const double share = importance.empty() ? 1 : stage.error_share;
    for (Index lane = first_lane; const Real value : change) {
      if (value > share * allowed_change[lane++]) return false;
    }
    return true;
  }

  // Calls sweep(first), which returns the change of the lanes from `first_lane` on, until the stage is
  // settled.
  template <class Sweep>
  void iterate(const Stage& stage, Index first_lane, Sweep sweep, WalkReport& report, Team& team) const {
    Index n_sweeps = 0;
    bool done = false;
    for (; !done && n_sweeps < max_sweeps; ++n_sweeps) {
      team.checkpoint();
      done = settled(stage, first_lane, sweep(n_sweeps == 0));
    }
    report = {std::max(report.n_sweeps, n_sweeps), report.converged && done};
  }
};

using AnyJob = std::variant<const Job<float>*, const Job<double>*>;
using Device = std::function<WalkReport(AnyJob, WalkScores, Team&)>;

WalkReport solve_on_cpu(AnyJob job, WalkScores scores, Team& team);

// random_walk, on any device.
WalkReport solve_with(const Device& device, const WalkProblem& problem, WalkScores scores, Team& team);

}  // namespace regnet::walk
