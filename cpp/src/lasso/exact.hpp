#pragma once

#include <optional>
#include <vector>

#include "lasso/anderson.hpp"
#include "lasso/dual.hpp"
#include "lasso/primal.hpp"

namespace regnet::lasso {

// Solves one target after another, each by the active-set method that suits it.
class ExactSolver {
 public:
  // It gives up on a target that needs more than `max_support` nonzero weights in a state.
  ExactSolver(const Hessian& hessian, LazyInverse& inverse, Index max_support, Team& team);

  // Improves the target's weights, and returns their relative gap.
  double solve(Target& target);

 private:
  bool try_dual(Target& target);
  double solve_jointly(Target& target, bool dual_tried);
  double solve_by_states(Target& target, bool dual_tried);
  bool sweep_states(Target& target);
  double estimate_gap(Target& target);

  Hessian hessian_;
  LazyInverse& inverse_;
  Index max_support_;
  Team& team_;
  Primal joint_;
  std::vector<Primal> states_;
  std::optional<Dual> dual_;
  Buffer<double> ahead_, residual_, linear_, total_;
  Anderson anderson_;
};

}  // namespace regnet::lasso
