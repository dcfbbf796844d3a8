#include "walk/system.hpp"

#include <algorithm>
#include <utility>

#include "regnet/buffer.hpp"
#include "regnet/scratch.hpp"

namespace regnet::walk {
namespace {

constexpr Index kNodesPerTask = 1 << 12;

// A stage's sweeps cost in proportion to its edges, so large stages get most of the error. The equal part
// keeps small ones from chasing the last digit.
void describe(std::vector<Stage>& stages, const std::vector<RowParts>& rows) {
  double n_edges = 1;
  for (Stage& stage : stages) {
    for (Index node = stage.begin; node < stage.end; ++node) {
      stage.error_share += rows[node + 1].earlier - rows[node].earlier;
      stage.cyclic |= rows[node + 1].earlier > rows[node].later;
    }
    n_edges += stage.error_share;
  }
  for (Stage& stage : stages) stage.error_share = 0.9 * stage.error_share / n_edges + 0.1 / stages.size();
}

// Calls visit(node, the first node of its stage) for every node, in parallel.
template <class Visit>
void for_each_node(const std::vector<Stage>& stages, Team& team, Visit visit) {
  const Index n_nodes = stages.back().end;
  team.for_each(ceil_div(n_nodes, kNodesPerTask), [&](Index task, int) {
    auto stage = std::ranges::upper_bound(stages, task * kNodesPerTask, {}, &Stage::end);
    for (Index node = task * kNodesPerTask; node < std::min(n_nodes, (task + 1) * kNodesPerTask); ++node) {
      if (node == stage->end) ++stage;
      visit(node, stage->begin);
    }
  });
}

}  // namespace

template <class Real>
System<Real>::System(const WalkMatrix& matrix, double scale, const Order& order,
                     const std::vector<Node>& place, Team& team)
    : rows(order.nodes.size() + 1), outer(rows.size()) {
  for (Index begin = 0; const Index end : order.stage_ends) {
    stages.push_back({std::exchange(begin, end), end, false, 0});
  }
  // Each part's size is counted into the offset of its end, and then summed.
  for_each_node(stages, team, [&](Index node, Index stage_begin) {
    Index n_outer = 0, n_later = 0, n_all = 0;
    for_each_entry(matrix, order.nodes[node], [&](Node column, double) {
      n_outer += place[column] < stage_begin;
      n_later += place[column] >= node;
      ++n_all;
    });
    rows[node].later = n_all - n_outer - n_later;
    rows[node + 1].earlier = n_later;
    outer[node + 1] = n_outer;
  });
  for (Index node = 0; node < n_nodes(); ++node) {
    rows[node].later += rows[node].earlier;
    rows[node + 1].earlier += rows[node].later;
  }
  outer[0] = rows.back().earlier;
  std::partial_sum(outer.begin(), outer.end(), outer.begin());
  describe(stages, rows);

  sources = make_scratch<Node>(n_edges() + kEdgesAhead);
  weights = make_scratch<Real>(n_edges());
  std::fill_n(&sources[n_edges()], kEdgesAhead, 0);
  for_each_node(stages, team, [&](Index node, Index stage_begin) {
    Index next[] = {outer[node], rows[node].earlier, rows[node].later};
    for_each_entry(matrix, order.nodes[node], [&](Node column, double value) {
      const Node source = place[column];
      const Index edge = next[(source >= stage_begin) + (source >= node)]++;
      sources[edge] = source;
      weights[edge] = Real(scale * value);
    });
  });
}

template struct System<float>;
template struct System<double>;

}  // namespace regnet::walk
