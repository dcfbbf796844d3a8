// Reverse-mode differentiation of the few operations from which a graph transformer is made, in float32.
//
// Each operation runs at once, and notes how to pass its gradient back. Tasks have fixed sizes and sums a
// fixed order, so the number of threads changes nothing. A tape and its tensors serve one caller at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "regnet/team.hpp"

namespace regnet::tape {

// Floats that go back to their tape for reuse: fresh pages at each step would cost more than the arithmetic.
using Floats = std::shared_ptr<float>;

// A row-major matrix. Rows are padded with zeros to `stride`.
struct Matrix {
  Index rows, columns, stride;
  bool tracked;  // whether a gradient is wanted, of it or of something that it was made from
  Floats values, gradient;
};
using Tensor = std::shared_ptr<Matrix>;

// The edges of each node of one side: their numbers, and the nodes at their other ends.
struct Grouping {
  std::vector<Index> offsets;
  std::vector<std::int32_t> edges, others;
};

// Directed edges between two sets of nodes. A value for each edge is a tensor of one row.
struct EdgeList {
  // `targets` must not fall.
  EdgeList(const std::int32_t* targets, const std::int32_t* sources, Index n_edges, Index n_targets,
           Index n_sources);
  Index n_edges, n_targets, n_sources;
  std::vector<std::int32_t> targets;
  Grouping by_target, by_source;
};
using Edges = std::shared_ptr<EdgeList>;

enum class Activation { kRelu, kElu, kAbs };

// Shapes that do not fit throw std::invalid_argument.
class Tape {
 public:
  explicit Tape(int n_threads);

  Tensor tensor(const float* values, Index rows, Index columns, bool tracked);

  // x weights + bias, where `bias` is one row or null.
  Tensor linear(Tensor x, Tensor weights, Tensor bias);
  Tensor transpose(Tensor x);

  // a_factor a + b_factor b, where `b` may be null.
  Tensor combine(float a_factor, Tensor a, float b_factor, Tensor b);
  // a + sigmoid(gate) (b - a), for a 1 x 1 gate.
  Tensor blend(Tensor a, Tensor b, Tensor gate);
  Tensor activate(Tensor x, Activation kind);
  // Each row at length 1; one shorter than 1e-12 is divided by that.
  Tensor normalize(Tensor x);

  // For each edge, its target's row times its source's.
  Tensor dots(Edges edges, Tensor of_targets, Tensor of_sources);
  // Over the edges of each target.
  Tensor softmax(Edges edges, Tensor scores);
  // For each target, the weighted sum of its sources' rows.
  Tensor gather(Edges edges, Tensor weights, Tensor of_sources);

  // Adds to the gradient of a tensor, from which `backward` starts.
  void seed(Tensor x, const float* gradient);
  // Leaves a gradient on each tracked input that the seeds depend on, and empties the tape.
  void backward();

 private:
  // Where to write a gradient, and whether to add to what is there.
  struct Sink {
    float* data;
    bool add;
  };
  struct Spare;

  Floats allocate(Index size);
  Tensor make(Index rows, Index columns, bool tracked);
  Sink sink(Matrix& x);
  void record(const Tensor& output, std::function<void(const float* gradient)> step);

  // Calls body(first, count) for each run of `size` items.
  void in_runs(Index n_items, Index size, const std::function<void(Index, Index)>& body);
  void pass_scaled(const float* gradient, float factor, Matrix& to);
  void edge_dots(const EdgeList& edges, const float* of_targets, const float* of_sources, Index width,
                 Sink out);
  void edge_sums(const Grouping& nodes, const float* weights, const float* rows, Index width, Sink out);

  Team team_;
  std::shared_ptr<Spare> spare_;
  std::vector<std::function<void()>> steps_;
};

}  // namespace regnet::tape
