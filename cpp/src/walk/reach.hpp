#pragma once

#include <vector>

#include "walk/order.hpp"

namespace regnet::walk {

// How much of a unit of mass ends up on the outputs, summed over all the steps of its walk. One walk
// backwards from all outputs together bounds this for every node, and so turns a residual into a bound on the
// error.
struct Reach {
  std::vector<double> nodes;  // from each node, at most; too large by no more than `least`
  std::vector<double> seeds;  // from each seed, at least
  double least;               // of the seeds that reach any output
  double path_length;         // the mean number of nodes on a seed's way to the outputs, at most
};

// The largest share of its mass that a node passes on in a step. Throws if a column sums to more than 1.
double contraction(const WalkProblem& problem);

// Each row of `seeds` sums to 1, or is empty.
Reach bound_reach(const WalkProblem& problem, const Order& order, const Sparse& seeds, double contraction,
                  Team& team);

}  // namespace regnet::walk
