#include "lasso/loops.hpp"

#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

using lasso::Columns;
using lasso::Index;
using V = Vec<double>;
constexpr Index kStep = kLanes<double>;

constexpr Index padded(Index n) { return (n + kStep - 1) / kStep * kStep; }

double dot(const double* a, const double* b, Index length) {
  V sums[4] = {};
  Index at = 0;
  for (; at + 4 * kStep <= length; at += 4 * kStep) {
    for (int v = 0; v < 4; ++v) sums[v] += load(a + at + v * kStep) * load(b + at + v * kStep);
  }
  for (; at < length; at += kStep) sums[0] += load(a + at) * load(b + at);
  return sum_lanes(sums[0] + sums[1] + sums[2] + sums[3]);
}

// Covers the length in strips of kVectors registers, and what is left in narrower ones.
template <int kVectors>
void subtract_strips(const double* const* rows, const double* factors, Index n_rows, Index at, Index length,
                     double* out) {
  for (; at + kVectors * kStep <= length; at += kVectors * kStep) {
    V sums[kVectors];
    for (int v = 0; v < kVectors; ++v) sums[v] = load(out + at + v * kStep);
    for (Index row = 0; row < n_rows; ++row) {
      for (int v = 0; v < kVectors; ++v) sums[v] -= factors[row] * load(rows[row] + at + v * kStep);
    }
    for (int v = 0; v < kVectors; ++v) store(out + at + v * kStep, sums[v]);
  }
  if constexpr (kVectors > 1) subtract_strips<kVectors / 2>(rows, factors, n_rows, at, length, out);
}

void subtract_rows(const double* const* rows, const double* factors, Index n_rows, Index length,
                   double* out) {
  constexpr Index kStreams = 64;  // rows read side by side, a strip of each
  for (Index first = 0; first < n_rows; first += kStreams) {
    subtract_strips<8>(rows + first, factors + first, min(kStreams, n_rows - first), 0, length, out);
  }
}

// Each group of columns is used for both products while it is in the cache.
double project(const Columns& j, const double* b, double* inner, double* outer) {
  constexpr int kGroup = lasso::kPadding;
  const Index stride = j.stride;
  for (Index at = 0; at < j.size; at += kStep) store(outer + at, V{});
  double squares = 0;
  for (Index first = 0; first < j.size; first += kGroup) {
    const double* group = j.values + first * stride;
    const Index length = padded(min(j.size, max(first + kGroup, j.full_rows)));
    V sums[kGroup] = {};
    for (Index at = 0; at < length; at += kStep) {
      const V part = load(b + at);
      for (int k = 0; k < kGroup; ++k) sums[k] += part * load(group + k * stride + at);
    }
    for (int k = 0; k < kGroup; ++k) {
      const double dot = inner[first + k] = sum_lanes(sums[k]);
      squares += dot * dot;
      sums[k] = splat(dot);
    }
    for (Index at = 0; at < length; at += kStep) {
      V sum = load(outer + at);
      for (int k = 0; k < kGroup; ++k) sum += sums[k] * load(group + k * stride + at);
      store(outer + at, sum);
    }
  }
  return squares;
}

void subtract_outer(const Columns& j, const double* left, const double* right) {
  const Index size = j.size;
  for (Index k = 0; k < size; ++k) {
    const double factor = right[k];
    if (factor == 0) continue;
    double* column = j.values + k * j.stride;
    for (Index at = 0; at < size; at += kStep)
      store(column + at, load(column + at) - factor * load(left + at));
  }
}

void section_excess(const double* gradient, const double* bound, Index length, double* out) {
  for (Index first = 0; first < length; first += lasso::kSection) {
    V largest{};
    for (Index at = first; at < min(length, first + lasso::kSection); at += kStep) {
      largest = max(abs(load(gradient + at)) - load(bound + at), largest);
    }
    *out++ = max_lanes(largest);
  }
}

// Takes the rows kRows at a time, and those that are left one by one.
template <class T, int kRows = 12 * kLanes<T> / lasso::kTileTargets>
void multiply(const T* matrix, Index n, Index stride, const T* tile, T* out) {
  constexpr int kVectors = lasso::kTileTargets / kLanes<T>;
  const auto take_rows = [&]<int kCount>(Index row) {
    Vec<T> sums[kCount][kVectors] = {};
    for (Index i = 0; i < n; ++i) {
      for (int r = 0; r < kCount; ++r) {
        const T factor = matrix[(row + r) * stride + i];
        for (int v = 0; v < kVectors; ++v) sums[r][v] += factor * load(tile + (i * kVectors + v) * kLanes<T>);
      }
    }
    for (int r = 0; r < kCount; ++r) {
      for (int v = 0; v < kVectors; ++v) store(out + ((row + r) * kVectors + v) * kLanes<T>, sums[r][v]);
    }
  };
  Index row = 0;
  for (; row + kRows <= n; row += kRows) take_rows.template operator()<kRows>(row);
  for (; row < n; ++row) take_rows.template operator()<1>(row);
}

}  // namespace

lasso::Loops lasso_loops() {
  return {dot, subtract_rows, project, subtract_outer, section_excess, multiply<double>, multiply<float>};
}

}  // namespace regnet::REGNET_ISA
