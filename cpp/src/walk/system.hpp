#pragma once

#include <memory>
#include <vector>

#include "walk/loops.hpp"
#include "walk/order.hpp"

namespace regnet::walk {

struct Stage {
  Index begin, end;
  bool cyclic;         // if not, one sweep in order solves it
  double error_share;  // of the error allowed in all
};

// x = b + A x, with the nodes numbered in solving order. Row i of A lists the sources of node i.
template <class Real>
struct System {
  std::vector<Stage> stages;
  std::vector<RowParts> rows;  // one more than there are nodes
  std::vector<Index>
      outer;  // offsets of the edges from earlier stages, which are stored apart: they are used once
  std::unique_ptr<Node[]> sources;
  std::unique_ptr<Real[]> weights;

  // A = scale * matrix. `place` gives each node's new number; every source of a node in `order` must have
  // one.
  System(const WalkMatrix& matrix, double scale, const Order& order, const std::vector<Node>& place,
         Team& team);

  Index n_nodes() const { return std::ssize(rows) - 1; }
  Index n_edges() const { return outer.back(); }
};

}  // namespace regnet::walk
