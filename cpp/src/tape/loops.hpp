#pragma once

#include <stdexcept>

#include "dispatch.hpp"
#include "regnet/tape.hpp"

namespace regnet {

inline constexpr Index kTapePadding = 16;  // the floats in the widest vector

// A matrix with any steps between its rows and its columns, so that it can stand for a transpose.
struct Strided {
  const float* data;
  Index row_step, column_step;
};

struct GroupedEdges {
  const Index* offsets;
  const std::int32_t *edges, *others;
};

// Every `width`, and every `size` of a flat array, is a multiple of kTapePadding. With `add`, a result is
// added to what `out` holds.
REGNET_FOR_EACH_ISA(
    // out = left right + bias, for `left` of n_rows x depth. `bias` may be null.
    void tape_multiply(Strided left, const float* right, const float* bias, Index n_rows, Index depth,
                       Index width, float* out, bool add);
    void tape_sum_rows(const float* rows, Index n_rows, Index width, float* out, bool add);
    // out = x_factor x + y_factor y; `y` may be null, and `out` may be one of the two.
    void tape_combine(float x_factor, const float* x, float y_factor, const float* y, Index size, float* out);
    float tape_dot(const float* x, const float* y, Index size); void tape_exp(float* values, Index size);
    void tape_activate(tape::Activation kind, const float* x, Index size, float* out);
    // The gradient of x, from that of y = tape_activate(x).
    void tape_deactivate(tape::Activation kind, const float* x, const float* y, const float* gradient,
                         Index size, float* out, bool add);
    void tape_edge_dots(const std::int32_t* targets, const std::int32_t* sources, Index n_edges,
                        const float* of_targets, const float* of_sources, Index width, float* out, bool add);
    void tape_edge_sums(GroupedEdges nodes, Index n_nodes, const float* weights, const float* rows,
                        Index width, float* out, bool add);)

namespace tape {

inline void require(bool fits) {
  if (!fits) throw std::invalid_argument("the tensors' shapes do not fit the operation");
}

inline Index padded_size(const Matrix& x) { return x.rows * x.stride; }

}  // namespace tape
}  // namespace regnet
