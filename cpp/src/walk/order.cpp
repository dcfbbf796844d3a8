#include "walk/order.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "regnet/buffer.hpp"

namespace regnet::walk {
namespace {

constexpr Index kCachedNodes = 2048;  // about as many as keep their scores in the second-level cache
constexpr Index kNodesPerTask = 1 << 14;
constexpr Node kUnseen = -1;

struct Components {
  std::vector<Node> of_node;  // kUnseen if the node reaches no output
  std::vector<Index> sizes;
};

// Tarjan's search, from the outputs against the arrows, so that it finishes sources first.
template <class Value>
Components strong_components(const WalkMatrix& matrix, const Value* values, std::span<const Index> outputs) {
  constexpr Node kFinished = std::numeric_limits<Node>::max();
  struct Frame {
    Node node, number;
    Index next_edge;
  };
  Components found{std::vector<Node>(matrix.n_rows, kUnseen), {}};
  std::vector<Node> lowest(matrix.n_rows, kUnseen), open;
  std::vector<Frame> path;
  const auto enter = [&](Node node) {
    lowest[node] = Node(open.size());
    open.push_back(node);
    path.push_back({node, lowest[node], matrix.offsets[node]});
  };
  for (const Index output : outputs) {
    if (lowest[output] == kUnseen) enter(Node(output));
    while (!path.empty()) {
      auto& [node, number, next_edge] = path.back();
      Index edge = next_edge;
      Node low = lowest[node];
      const Index end = matrix.offsets[node + 1];
      for (; edge < end; ++edge) {
        if (values[edge] == 0) continue;
        if (lowest[matrix.columns[edge]] == kUnseen) break;
        low = std::min(low, lowest[matrix.columns[edge]]);
      }
      lowest[node] = low;
      next_edge = edge;
      if (edge < end) {
        enter(matrix.columns[edge]);
        continue;
      }
      if (low == number) {
        for (const Node member : std::span(open).subspan(number)) {
          lowest[member] = kFinished;
          found.of_node[member] = Node(found.sizes.size());
        }
        found.sizes.push_back(std::ssize(open) - number);
        open.resize(number);
      }
      path.pop_back();
    }
  }
  return found;
}

// How many of a layer's own edges join nodes that are too far apart to share the cache, in a sample of rows.
template <class Place>
Index count_far_edges(const WalkMatrix& matrix, Node begin, Node end, Place place) {
  Index n_far = 0;
  for (Index row = begin; row < end; row += 16) {
    for_each_entry(matrix, row, [&](Node from, double) {
      n_far += from >= begin && from < end && std::abs(place(from) - place(Node(row))) > kCachedNodes;
    });
  }
  return n_far;
}

// Lists a layer breadth first, if that brings its neighbours together. This recovers the genome's order from
// shuffled peaks. Edges between layers are left out, because hubs would put every node next to every other.
void gather_neighbours(const WalkMatrix& matrix, Node begin, Node end, Node* listed) {
  if (end - begin <= 4 * kCachedNodes) return;
  const Index n_far = count_far_edges(matrix, begin, end, [](Node node) { return node; });
  if (16 * n_far < end - begin) return;
  std::vector<Node> queue, place(end - begin, kUnseen);
  const auto add = [&](Node node) {
    if (node < begin || node >= end || place[node - begin] != kUnseen) return;
    place[node - begin] = Node(queue.size());
    queue.push_back(node);
  };
  for (Node root = begin, next = 0; root < end; ++root) {
    for (add(root); next < std::ssize(queue); ++next) {
      for_each_entry(matrix, queue[next], [&](Node from, double) { add(from); });
    }
  }
  if (2 * count_far_edges(matrix, begin, end, [&](Node node) { return place[node - begin]; }) < n_far) {
    std::ranges::copy(queue, listed);
  }
}

// Rows of equal length in a run keep the sweep's branches predictable. Windows this small leave locality
// alone.
void group_by_degree(const WalkMatrix& matrix, const Components& components, std::span<Node> nodes) {
  constexpr Index kWindow = 64;
  const Node component = components.of_node[nodes[0]];
  std::array<std::int64_t, kWindow> keys;
  for (Node* window = nodes.data(); window + kWindow <= nodes.data() + nodes.size(); window += kWindow) {
    for (Index i = 0; i < kWindow; ++i) {
      std::int64_t degree = 0;
      for (Index at = matrix.offsets[window[i]]; at < matrix.offsets[window[i] + 1]; ++at) {
        degree += components.of_node[matrix.columns[at]] == component;
      }
      keys[i] = degree << 32 | window[i];
    }
    std::ranges::sort(keys);
    std::ranges::transform(keys, window, [](std::int64_t key) { return Node(key); });
  }
}

}  // namespace

Order solving_order(const WalkProblem& problem, Team& team) {
  const WalkMatrix& matrix = problem.transition;
  const Components components = std::visit(
      [&](const auto* values) { return strong_components(matrix, values, problem.outputs); }, matrix.values);
  team.checkpoint();

  std::vector<Node> listed(matrix.n_rows);
  std::iota(listed.begin(), listed.end(), 0);
  for (Node begin = 0; const Index size : problem.layers) {
    gather_neighbours(matrix, begin, Node(begin + size), listed.data() + begin);
    begin += Node(size);
  }

  Order order;
  std::vector<Index> next_place;
  Index n_placed = 0, stage_begin = 0;
  for (const Index size : components.sizes) {
    if (n_placed > stage_begin && n_placed + size - stage_begin > kCachedNodes) {
      order.stage_ends.push_back(stage_begin = n_placed);
    }
    next_place.push_back(n_placed);
    n_placed += size;
  }
  order.stage_ends.push_back(n_placed);
  order.nodes.resize(n_placed);
  for (const Node node : listed) {
    if (components.of_node[node] != kUnseen) order.nodes[next_place[components.of_node[node]]++] = node;
  }
  for (Index component = 0; const Index size : components.sizes) {
    const Index end = next_place[component++];
    if (size <= kCachedNodes) continue;
    team.for_each(ceil_div(size, kNodesPerTask), [&](Index task, int) {
      const Index first = task * kNodesPerTask;
      group_by_degree(
          matrix, components,
          std::span(order.nodes).subspan(end - size + first, std::min(kNodesPerTask, size - first)));
    });
  }
  return order;
}

Order Order::reversed() const {
  Order result{{nodes.rbegin(), nodes.rend()}, {}};
  for (Index stage = std::ssize(stage_ends) - 2; stage >= 0; --stage) {
    result.stage_ends.push_back(std::ssize(nodes) - stage_ends[stage]);
  }
  result.stage_ends.push_back(std::ssize(nodes));
  return result;
}

}  // namespace regnet::walk
