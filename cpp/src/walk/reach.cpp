#include "walk/reach.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <stdexcept>
#include <string>
#include <utility>

#include "flush_denormals.hpp"

namespace regnet::walk {
namespace {

constexpr double kLargestColumnSum = 1 + 1e-4;  // admits columns that were normalised in float32
constexpr Index kManySeeds = 64;

// At most c^k of the mass arrives at step k, so the paths can be long only if little arrives.
double longest_mean_path(double reach, double contraction) {
  const double tail = std::max(reach * (1 - contraction), std::numeric_limits<double>::min());
  return (contraction > 0 ? std::log(tail) / std::log(contraction) : 0) + 1 / (1 - contraction);
}

void bound_seeds(const Sparse& seeds, const std::vector<double>& settled, const std::vector<double>& moving,
                 double most, Reach& reach) {
  reach.least = most;
  for (Index seed = 0; seed < seeds.n_rows(); ++seed) {
    double total = 0;
    for (Index at = seeds.offsets[seed]; at < seeds.offsets[seed + 1]; ++at) {
      total += seeds.values[at] * (settled[seeds.columns[at]] + moving[seeds.columns[at]]);
    }
    reach.seeds[seed] = total;
    if (seeds.offsets[seed] < seeds.offsets[seed + 1]) reach.least = std::min(reach.least, total);
  }
}

}  // namespace

double contraction(const WalkProblem& problem) {
  std::vector<double> sums(problem.transition.n_columns);
  for (Index row = 0; row < problem.transition.n_rows; ++row) {
    for_each_entry(problem.transition, row, [&](Node from, double value) { sums[from] += value; });
  }
  const auto largest = std::ranges::max_element(sums);
  const double kept = (1 - problem.restart) * *largest;
  if (*largest > kLargestColumnSum || kept >= 1) {
    throw std::invalid_argument(
        "Column " + std::to_string(largest - sums.begin()) + " of transition sums to " +
        std::to_string(*largest) +
        ", but none may exceed 1. transition[i, j] is the chance of a step from j to i: "
        "divide each column by its sum, or transpose the matrix.");
  }
  return kept;
}

Reach bound_reach(const WalkProblem& problem, const Order& order, const Sparse& seeds, double contraction,
                  Team& team) {
  const Index n_nodes = problem.transition.n_rows;
  std::vector<double> settled(n_nodes), moving(n_nodes);
  for (const Index output : problem.outputs) moving[output] += 1;
  const double most_repeats = *std::ranges::max_element(moving);
  // Tighter bounds let the walks stop sooner, which pays if there are many.
  const double slack = seeds.n_rows() > kManySeeds ? 0.1 : 1;
  Reach reach{{}, std::vector<double>(seeds.n_rows()), 0, 0};
  double unseen = 0;  // what any node may still lack
  for (Index sweep = 0;; ++sweep) {
    team.checkpoint();
    bound_seeds(seeds, settled, moving, most_repeats / (1 - contraction), reach);
    unseen = *std::ranges::max_element(moving) * contraction / (1 - contraction);
    if (unseen <= slack * reach.least || sweep == problem.max_sweeps) break;
    const FlushDenormals flush;
    for (const Node node : order.nodes | std::views::reverse) {
      if (moving[node] == 0) continue;
      const double passed = moving[node] * (1 - problem.restart);
      settled[node] += std::exchange(moving[node], 0);
      for_each_entry(problem.transition, node,
                     [&](Node from, double value) { moving[from] += passed * value; });
    }
  }
  for (Index node = 0; node < n_nodes; ++node) settled[node] += moving[node] + unseen;
  reach.nodes = std::move(settled);
  reach.path_length = longest_mean_path(reach.least / most_repeats, contraction);
  return reach;
}

}  // namespace regnet::walk
