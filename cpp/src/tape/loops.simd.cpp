#include "loops.hpp"

#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

using Floats = Vec<float>;
using Whole = Vec<std::int32_t>;
using tape::Activation;

constexpr Index kWidth = kLanes<float>;

template <int kRows, int kVectors>
void multiply_tile(Strided left, const float* right, const float* start, Index start_step, Index depth,
                   Index width, float* out) {
  Floats sums[kRows][kVectors];
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v)
      sums[r][v] = start ? load(start + r * start_step + v * kWidth) : Floats{};
  }
  for (Index k = 0; k < depth; ++k, left.data += left.column_step, right += width) {
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
      const Floats value = splat(left.data[r * left.row_step]);
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) sums[r][v] += value * load(right + v * kWidth);
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) store(out + r * width + v * kWidth, sums[r][v]);
  }
}

// One panel of columns. A tile of under four rows is slow, so the last eight rows go as four and four.
template <int kVectors, int kRows = 6>
void multiply_panel(Strided left, const float* right, const float* start, Index start_step, Index n_rows,
                    Index depth, Index width, float* out) {
  for (; n_rows >= kRows && !(kRows > 4 && n_rows == 8); n_rows -= kRows) {
    multiply_tile<kRows, kVectors>(left, right, start, start_step, depth, width, out);
    left.data += kRows * left.row_step;
    out += kRows * width;
    if (start) start += kRows * start_step;
  }
  if constexpr (kRows > 1) {
    multiply_panel<kVectors, (kRows > 4 ? 4 : kRows / 2)>(left, right, start, start_step, n_rows, depth,
                                                          width, out);
  }
}

// Rows' weighted sums, for the columns from `done` on. `terms(node, add_row)` names each node's rows.
template <int kVectors, class Terms>
void sum_panels(Terms terms, Index n_nodes, Index width, Index done, float* out, bool add) {
  for (; done + kVectors * kWidth <= width; done += kVectors * kWidth) {
    for (Index node = 0; node < n_nodes; ++node) {
      float* const to = out + node * width + done;
      Floats sums[kVectors];
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) sums[v] = add ? load(to + v * kWidth) : Floats{};
      terms(node, [&](float weight, const float* row) {
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) sums[v] += weight * load(row + done + v * kWidth);
      });
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) store(to + v * kWidth, sums[v]);
    }
  }
  if constexpr (kVectors > 1) sum_panels<kVectors / 2>(terms, n_nodes, width, done, out, add);
}

// By quarters, which takes half the instructions of sum_lanes.
inline float fold(Floats vector) {
  typedef float Four __attribute__((vector_size(16)));
  Four parts[kWidth / 4];
  __builtin_memcpy(parts, &vector, sizeof vector);
  for (int part = 1; part < kWidth / 4; ++part) parts[0] += parts[part];
  const Four pairs = parts[0] + __builtin_shufflevector(parts[0], parts[0], 2, 3, 0, 1);
  return pairs[0] + pairs[1];
}

inline float dot(const float* x, const float* y, Index size) {
  Floats sums[kTapePadding / kWidth] = {};
  for (Index at = 0; at < size; at += kTapePadding) {
#pragma GCC unroll 4
    for (Index v = 0; v < kTapePadding / kWidth; ++v)
      sums[v] += load(x + at + v * kWidth) * load(y + at + v * kWidth);
  }
  for (Index v = 1; v < kTapePadding / kWidth; ++v) sums[0] += sums[v];
  return fold(sums[0]);
}

// For x of 0 or less, to 2e-7: x = n log 2 + r, and exp(r) by its series.
inline Floats exp_of_negative(Floats x) {
  x = max(splat(-87.0f), x);
  const Whole n = __builtin_convertvector(x * 1.44269504f - 0.5f, Whole);
  const Floats whole = __builtin_convertvector(n, Floats);
  const Floats r = x - whole * 0.693359375f + whole * 2.12194440e-4f;
  const Floats high = 1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720)));
  return (1.0f + r * (1.0f + r * (0.5f + r * high))) * reinterpret_cast<Floats>((n + 127) << 23);
}

template <class Value>
void fill(Index size, float* out, bool add, Value value) {
  for (Index at = 0; at < size; at += kWidth) store(out + at, add ? load(out + at) + value(at) : value(at));
}

}  // namespace

void tape_multiply(Strided left, const float* right, const float* bias, Index n_rows, Index depth,
                   Index width, float* out, bool add) {
  for (Index done = 0; done < width; done += 2 * kWidth) {
    const float* const start = add ? out + done : bias ? bias + done : nullptr;
    const auto panel = done + 2 * kWidth <= width ? multiply_panel<2> : multiply_panel<1>;
    panel(left, right + done, start, add ? width : 0, n_rows, depth, width, out + done);
  }
}

void tape_sum_rows(const float* rows, Index n_rows, Index width, float* out, bool add) {
  const auto terms = [=](Index, auto add_row) {
    for (Index row = 0; row < n_rows; ++row) add_row(1.0f, rows + row * width);
  };
  sum_panels<8>(terms, 1, width, 0, out, add);
}

void tape_combine(float x_factor, const float* x, float y_factor, const float* y, Index size, float* out) {
  if (y) {
    fill(size, out, false, [=](Index at) { return x_factor * load(x + at) + y_factor * load(y + at); });
  } else {
    fill(size, out, false, [=](Index at) { return x_factor * load(x + at); });
  }
}

float tape_dot(const float* x, const float* y, Index size) { return dot(x, y, size); }

void tape_exp(float* values, Index size) {
  fill(size, values, false, [=](Index at) { return exp_of_negative(load(values + at)); });
}

void tape_activate(Activation kind, const float* x, Index size, float* out) {
  const auto map = [=](auto f) { fill(size, out, false, [=](Index at) { return f(load(x + at)); }); };
  const Floats zero{};
  if (kind == Activation::kRelu) map([=](Floats v) { return max(zero, v); });
  if (kind == Activation::kAbs) map([=](Floats v) { return abs(v); });
  if (kind == Activation::kElu) map([=](Floats v) { return v < 0 ? exp_of_negative(min(v, zero)) - 1 : v; });
}

void tape_deactivate(Activation kind, const float* x, const float* y, const float* gradient, Index size,
                     float* out, bool add) {
  const auto map = [=](const float* from, auto f) {
    fill(size, out, add, [=](Index at) { return f(load(from + at), load(gradient + at)); });
  };
  const Floats zero{};
  if (kind == Activation::kRelu) map(y, [=](Floats v, Floats g) { return v > 0 ? g : zero; });
  if (kind == Activation::kAbs) map(x, [=](Floats v, Floats g) { return v > 0 ? g : v < 0 ? -g : zero; });
  if (kind == Activation::kElu) map(y, [=](Floats v, Floats g) { return g * (min(v, zero) + 1); });
}

void tape_edge_dots(const std::int32_t* targets, const std::int32_t* sources, Index n_edges,
                    const float* of_targets, const float* of_sources, Index width, float* out, bool add) {
  for (Index edge = 0; edge < n_edges; ++edge) {
    const float product = dot(of_targets + targets[edge] * width, of_sources + sources[edge] * width, width);
    out[edge] = add ? out[edge] + product : product;
  }
}

void tape_edge_sums(GroupedEdges nodes, Index n_nodes, const float* weights, const float* rows, Index width,
                    float* out, bool add) {
  const auto terms = [=](Index node, auto add_row) {
    for (Index at = nodes.offsets[node]; at < nodes.offsets[node + 1]; ++at) {
      add_row(weights[nodes.edges[at]], rows + nodes.others[at] * width);
    }
  };
  sum_panels<8>(terms, n_nodes, width, 0, out, add);
}

}  // namespace regnet::REGNET_ISA
