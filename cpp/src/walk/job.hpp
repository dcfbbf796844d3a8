// A walk in the form that either device solves, with its stopping rule.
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
  bool backwards;
  System<Real> system;
  Sparse starts, readout;
  std::vector<double> lane_scales;
  Index row_step, lane_step;    // in the scores
  std::vector<double> reach;    // Reach::nodes, in the system's order
  std::vector<double> allowed;  // for each lane's measure
  double safe_relaxation;
  Index max_sweeps;

  Index n_lanes() const { return starts.n_rows(); }

  // A sweep measures importance * |change|, summed over the nodes forwards, and its largest backwards.
  // `in_place` says whether nodes see the changes of the earlier nodes in the same sweep.
  std::vector<Real> importance(bool in_place, double relaxation) const;

  // Whether each node's score is needed after its stage.
  std::vector<std::uint8_t> kept() const;

  bool settled(const Stage& stage, Index first_lane, std::span<const Real> measures) const;

  // Calls sweep(first), which returns the measures of the lanes from `first_lane` on, until they are settled.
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
