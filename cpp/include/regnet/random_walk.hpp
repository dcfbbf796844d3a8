#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "regnet/team.hpp"

namespace regnet {

// A row-major matrix whose values are finite and not negative. It is dense if `offsets` is null. Otherwise it
// has compressed rows, whose structure the caller has checked; columns may repeat and come in any order.
struct WalkMatrix {
  Index n_rows, n_columns;
  const Index* offsets;
  const std::int32_t* columns;
  std::variant<const float*, const double*> values;
};

// For each column p of `restarts`, solve x = restart * p + (1 - restart) * transition * x.
struct WalkProblem {
  WalkMatrix transition;           // [to, from], sparse; no column sums to more than 1
  WalkMatrix restarts;             // (nodes, seeds)
  std::span<const Index> outputs;  // the rows of x to return
  std::span<const Index> layers;   // sizes of consecutive blocks of nodes, or empty; a hint
  double restart;                  // in (0, 1]
  double tol;                      // on each seed's relative L1 error over the outputs
  Index max_sweeps;
};

using WalkScores = std::variant<float*, double*>;  // (outputs, seeds)

struct WalkReport {
  Index n_sweeps;  // the most that any part of the graph took
  bool converged;
};

// Throws std::invalid_argument if a column of the transition matrix sums to more than 1.
WalkReport random_walk(const WalkProblem& problem, WalkScores scores, Team& team);

}  // namespace regnet
