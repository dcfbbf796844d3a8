#include "walk/system.hpp"

#include <algorithm>
#include <utility>

namespace regnet::walk {
namespace {

constexpr Index kEdgesPerTask = 1 << 17;

// A stage's sweeps cost in proportion to its edges, so large stages get most of the error. The equal part
// keeps small ones from chasing the last digit.
void share_error(std::vector<Stage>& stages, const std::vector<RowParts>& rows) {
  double n_cyclic = 0, n_edges = 0;
  for (Stage& stage : stages) {
    Index n_own = 0, n_later = 0;
    for (Index node = stage.begin; node < stage.end; ++node) {
      n_own += rows[node + 1].outer - rows[node].earlier;
      n_later += rows[node + 1].outer - rows[node].later;
    }
    stage.error_share = n_later > 0 ? n_own : 0;
    n_cyclic += n_later > 0;
    n_edges += stage.error_share;
  }
  for (Stage& stage : stages) {
    if (stage.error_share > 0) stage.error_share = 0.9 * stage.error_share / n_edges + 0.1 / n_cyclic;
  }
}

template <class Real, class Value>
void fill_row(const Node* columns, const Value* values, Index n_entries, double scale,
              const std::vector<Node>& place, Index node, Index stage_begin, System<Real>& system) {
  RowParts& row = system.rows[node];
  Index n_outer = 0, n_before = 0;
  // A stored zero may come from a node that has no place. It stays, as an edge from the first node.
  const auto source = [&](Index at) { return std::max(place[columns[at]], 0); };
  for (Index at = 0; at < n_entries; ++at) {
    n_outer += source(at) < stage_begin;
    n_before += source(at) < node;
  }
  row.earlier = row.outer + n_outer;
  row.later = row.outer + n_before;
  Index outer = row.outer, earlier = row.earlier, later = row.later;
  for (Index at = 0; at < n_entries; ++at) {
    const Node from = source(at);
    const bool is_outer = from < stage_begin, is_later = from >= node;
    const Index to = is_outer * outer + (!is_outer & !is_later) * earlier + is_later * later;
    outer += is_outer;
    earlier += !is_outer & !is_later;
    later += is_later;
    system.sources[to] = from;
    system.weights[to] = Real(scale * values[at]);
  }
}

}  // namespace

template <class Real>
System<Real>::System(const WalkMatrix& matrix, double scale, const Order& order,
                     const std::vector<Node>& place, Team& team)
    : rows(order.nodes.size() + 1) {
  for (Index begin = 0; const Index end : order.stage_ends)
    stages.push_back({std::exchange(begin, end), end, 0});
  std::vector<Index> task_begins{0};
  for (Index node = 0; node < n_nodes(); ++node) {
    const Index* offsets = matrix.offsets + order.nodes[node];
    rows[node + 1].outer = rows[node].outer + offsets[1] - offsets[0];
    if (rows[node].outer - rows[task_begins.back()].outer > kEdgesPerTask) task_begins.push_back(node);
  }
  task_begins.push_back(n_nodes());
  sources = std::make_unique_for_overwrite<Node[]>(n_edges());
  weights = std::make_unique_for_overwrite<Real[]>(n_edges());
  team.for_each(std::ssize(task_begins) - 1, [&](Index task, int) {
    auto stage = std::ranges::upper_bound(stages, task_begins[task], {}, &Stage::end);
    for (Index node = task_begins[task]; node < task_begins[task + 1]; ++node) {
      if (node == stage->end) ++stage;
      const Index* offsets = matrix.offsets + order.nodes[node];
      const auto fill = [&](const auto* values) {
        fill_row(matrix.columns + offsets[0], values + offsets[0], offsets[1] - offsets[0], scale, place,
                 node, stage->begin, *this);
      };
      std::visit(fill, matrix.values);
    }
  });
  share_error(stages, rows);
}

template struct System<float>;
template struct System<double>;

}  // namespace regnet::walk
