#include "rows.hpp"

#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

constexpr Index kWidth = kLanes<float>;
constexpr Index kValuesAhead = 12;

// The columns from `done` on, in panels of as many vectors as the registers hold.
template <int kVectors>
void multiply_panels(SparseRows left, Index first, Index last, const float* right, Index width, Index done,
                     float* out) {
  for (; done + kVectors * kWidth <= width; done += kVectors * kWidth) {
    for (Index row = first; row < last; ++row) {
      Vec<float> sums[kVectors] = {};
      for (Index at = left.offsets[row]; at < left.offsets[row + 1]; ++at) {
        const float* line = right + left.columns[at] * width + done;
        const float* coming = right + left.columns[min(at + kValuesAhead, left.n_values - 1)] * width + done;
#pragma GCC unroll 16
        for (int v = 0; v < kVectors * kWidth; v += kProductPadding) __builtin_prefetch(coming + v);
        const Vec<float> value = splat(left.values[at]);
#pragma GCC unroll 16
        for (int v = 0; v < kVectors; ++v) sums[v] += value * load(line + v * kWidth);
      }
#pragma GCC unroll 16
      for (int v = 0; v < kVectors; ++v) store(out + (row - first) * width + done + v * kWidth, sums[v]);
    }
  }
  if constexpr (kVectors > 1) multiply_panels<kVectors - 1>(left, first, last, right, width, done, out);
}

}  // namespace

void multiply_sparse_rows(const SparseRows& left, Index first, Index last, const float* right, Index width,
                          float* out) {
  multiply_panels<14>(left, first, last, right, width, 0, out);
}

}  // namespace regnet::REGNET_ISA
