// Proximal block coordinate descent: a block is a state, and many targets move together.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "lasso/hessian.hpp"

namespace regnet::lasso {

// The work given to one device: improve these targets' weights until certified or out of sweeps, and set
// their gaps.
struct Descent {
  const LassoProblem& problem;
  const Hessian& hessian;
  const std::vector<double>& steps;  // (states, features)
  const std::vector<Index>& targets;
  int max_sweeps;
  bool impatient;  // leaves a target to another solver once it falls far behind the pace that max_sweeps asks
  LassoSolution solution;

  bool goes_on(double gap, int n_sweeps) const {
    const double due = std::pow(problem.tol, (n_sweeps - 0.1 * max_sweeps) / (2 * max_sweeps));
    return gap > problem.tol && n_sweeps < max_sweeps && !(impatient && gap > due && due < 1);
  }
};

// Steps whose inverses, as a diagonal matrix, lie above each block of the Hessian.
std::vector<double> step_sizes(const Hessian& hessian, Team& team);

void descend_on_cpu(const Descent& descent, Team& team);

// fused_lasso, with the descent on another device. The automatic solver then begins with the descent.
void solve_with(const std::function<void(const Descent&, Team&)>& descend, const LassoProblem& problem,
                LassoSolver solver, LassoSolution solution, Team& team);

}  // namespace regnet::lasso
