#pragma once

#include "regnet/team.hpp"

namespace regnet {

// For each target, with one weight vector w_k for each state, minimise
//
//   energy + sum_k (w_k' G_k w_k - 2 c_k' w_k + ridge |w_k|^2 + lambda1 |w_k|_1)
//          + lambda2 sum_{k < j} coupling[k][j] |w_k - w_j|^2.
//
// Arrays are row-major and finite.
struct LassoProblem {
  Index n_states, n_features, n_targets;
  const double* gram;      // (states, features, features), each symmetric positive semi-definite
  const double* cross;     // (states, features, targets)
  const double* energy;    // (targets)
  const double* coupling;  // (states, states), symmetric and not negative; the diagonal is ignored
  const bool* allowed;     // (features, targets); null allows every weight
  double lambda1;          // positive
  double lambda2, ridge;
  double tol;  // a target is solved once its duality gap is at most this share of its objective
};

enum class LassoSolver { automatic, active_set, bcd };

struct LassoSolution {
  double* weights;  // (states, features, targets); on entry the start, which is zero where not allowed
  double* gap;      // (targets), relative; NaN where no data could have given the target's moments
};

// A target's result depends neither on the other targets nor on the number of threads. Throws
// std::invalid_argument if a Gram matrix is not symmetric and positive semi-definite.
void fused_lasso(const LassoProblem& problem, LassoSolver solver, LassoSolution solution, Team& team);

}  // namespace regnet
