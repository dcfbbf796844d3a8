// The operations along edges. They keep one number for each edge, where message passing keeps several rows.
#include <algorithm>
#include <limits>
#include <numeric>

#include "loops.hpp"

namespace regnet::tape {
namespace {

constexpr Index kEdges = 2048, kNodes = 128;  // in a task

Grouping group(const std::int32_t* nodes, const std::int32_t* others, Index n_edges, Index n_nodes) {
  Grouping grouping{std::vector<Index>(n_nodes + 2), std::vector<std::int32_t>(n_edges),
                    std::vector<std::int32_t>(n_edges)};
  auto& offsets = grouping.offsets;
  for (Index edge = 0; edge < n_edges; ++edge) {
    if (nodes[edge] < 0 || nodes[edge] >= n_nodes)
      throw std::invalid_argument("an edge ends outside the nodes");
    ++offsets[Index{nodes[edge]} + 2];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  for (std::int32_t edge = 0; edge < n_edges; ++edge) {
    const Index at = offsets[Index{nodes[edge]} + 1]++;
    grouping.edges[at] = edge;
    grouping.others[at] = others[edge];
  }
  offsets.pop_back();
  return grouping;
}

bool is_by_edge(const Matrix& x, const EdgeList& edges) { return x.rows == 1 && x.columns == edges.n_edges; }

}  // namespace

EdgeList::EdgeList(const std::int32_t* ends, const std::int32_t* starts, Index count, Index n_ends,
                   Index n_starts)
    : n_edges(count), n_targets(n_ends), n_sources(n_starts), targets(ends, ends + count) {
  require(count <= std::numeric_limits<std::int32_t>::max() && n_ends >= 0 && n_starts >= 0);
  if (!std::is_sorted(targets.begin(), targets.end()))
    throw std::invalid_argument("edges must be sorted by target");
  by_target = group(ends, starts, count, n_targets);
  by_source = group(starts, ends, count, n_sources);
}

void Tape::edge_dots(const EdgeList& edges, const float* of_targets, const float* of_sources, Index width,
                     Sink out) {
  in_runs(edges.n_edges, kEdges, [&](Index first, Index count) {
    REGNET_DISPATCH(tape_edge_dots)(&edges.targets[first], &edges.by_target.others[first], count, of_targets,
                                    of_sources, width, out.data + first, out.add);
  });
}

void Tape::edge_sums(const Grouping& nodes, const float* weights, const float* rows, Index width, Sink out) {
  in_runs(std::ssize(nodes.offsets) - 1, kNodes, [&](Index first, Index count) {
    const GroupedEdges part{&nodes.offsets[first], nodes.edges.data(), nodes.others.data()};
    REGNET_DISPATCH(tape_edge_sums)(part, count, weights, rows, width, out.data + first * width, out.add);
  });
}

Tensor Tape::dots(Edges edges, Tensor of_targets, Tensor of_sources) {
  require(of_targets->rows == edges->n_targets && of_sources->rows == edges->n_sources &&
          of_targets->columns == of_sources->columns);
  const Tensor y = make(1, edges->n_edges, of_targets->tracked || of_sources->tracked);
  const Index width = of_targets->stride;
  edge_dots(*edges, of_targets->values.get(), of_sources->values.get(), width, {y->values.get(), false});
  record(y, [=, this](const float* gradient) {
    edge_sums(edges->by_target, gradient, of_sources->values.get(), width, sink(*of_targets));
    edge_sums(edges->by_source, gradient, of_targets->values.get(), width, sink(*of_sources));
  });
  return y;
}

Tensor Tape::gather(Edges edges, Tensor weights, Tensor of_sources) {
  require(is_by_edge(*weights, *edges) && of_sources->rows == edges->n_sources);
  const Tensor y = make(edges->n_targets, of_sources->columns, weights->tracked || of_sources->tracked);
  const Index width = y->stride;
  edge_sums(edges->by_target, weights->values.get(), of_sources->values.get(), width,
            {y->values.get(), false});
  record(y, [=, this](const float* gradient) {
    if (weights->tracked) edge_dots(*edges, gradient, of_sources->values.get(), width, sink(*weights));
    edge_sums(edges->by_source, weights->values.get(), gradient, width, sink(*of_sources));
  });
  return y;
}

Tensor Tape::softmax(Edges edges, Tensor scores) {
  require(is_by_edge(*scores, *edges));
  const Tensor y = make(1, edges->n_edges, scores->tracked);
  const auto for_each_target = [edges, this](auto body) {
    const Index* const offsets = edges->by_target.offsets.data();
    in_runs(edges->n_targets, 4 * kNodes, [&](Index first, Index count) {
      for (Index target = first; target < first + count; ++target) body(offsets[target], offsets[target + 1]);
    });
  };
  const float* const x = scores->values.get();
  float* const weights = y->values.get();
  for_each_target([=](Index first, Index last) {
    float largest = std::numeric_limits<float>::lowest();
    for (Index edge = first; edge < last; ++edge) largest = std::max(largest, x[edge]);
    for (Index edge = first; edge < last; ++edge) weights[edge] = x[edge] - largest;
  });
  in_runs(y->stride, kEdges, [=](Index at, Index size) { REGNET_DISPATCH(tape_exp)(weights + at, size); });
  std::fill(weights + y->columns, weights + y->stride, 0.0f);
  for_each_target([=](Index first, Index last) {
    const float total = std::accumulate(weights + first, weights + last, 0.0f);
    for (Index edge = first; edge < last; ++edge) weights[edge] /= total;
  });
  record(y, [=, this](const float* gradient) {
    const Sink out = sink(*scores);
    for_each_target([=](Index first, Index last) {
      const float mean = std::inner_product(weights + first, weights + last, gradient + first, 0.0f);
      for (Index edge = first; edge < last; ++edge) {
        out.data[edge] = weights[edge] * (gradient[edge] - mean) + (out.add ? out.data[edge] : 0);
      }
    });
  });
  return y;
}

}  // namespace regnet::tape
