#pragma once

#include <memory>
#include <vector>

#include "walk/loops.hpp"
#include "walk/order.hpp"

namespace regnet::walk {

struct Stage {
  Index begin, end;
  double error_share;  // of the error allowed in all; zero if the stage has no cycle, so one sweep solves it
};

// x = b + A x, with the nodes numbered in solving order. Row i of A lists the sources of node i.
template <class Real>
struct System {
  std::vector<Stage> stages;
  std::vector<RowParts> rows;  // one more than there are nodes
  std::unique_ptr<Node[]> sources;
  std::unique_ptr<Real[]> weights;

  // A = scale * matrix. `place` gives each node's new number; every source of a node in `order` must have
  // one.
  System(const WalkMatrix& matrix, double scale, const Order& order, const std::vector<Node>& place,
         Team& team);

  Index n_nodes() const { return std::ssize(rows) - 1; }
  Index n_edges() const { return rows.back().outer; }
};

}  // namespace regnet::walk
