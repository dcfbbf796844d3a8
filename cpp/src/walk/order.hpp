#pragma once

#include <vector>

#include "walk/sparse.hpp"

namespace regnet::walk {

// The nodes from which an output can be reached, in stages. No edge leads to an earlier stage, so each stage
// is solved once, and the edges between stages are used once.
struct Order {
  std::vector<Node> nodes;
  std::vector<Index> stage_ends;

  // The order for the transposed matrix.
  Order reversed() const;
};

Order solving_order(const WalkProblem& problem, Team& team);

}  // namespace regnet::walk
