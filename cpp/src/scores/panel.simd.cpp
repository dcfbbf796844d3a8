#include "scores/panel.hpp"

#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

// Enough sums to keep the multipliers busy, in a panel narrow enough for the first cache.
constexpr int kVectors = kVectorBytes == 64 ? 8 : 12;
constexpr int kWidth = kVectors * kLanes<float>;

}  // namespace

Index panel_width() { return kWidth; }

void add_panel_products(const Entry* entries, const std::int32_t* starts, Index n_rows, const float* panel,
                        float* sums) {
  for (Index i = 0; i < n_rows; ++i, sums += kWidth) {
    Vec<float> held[kVectors];
#pragma GCC unroll 12
    for (int v = 0; v < kVectors; ++v) held[v] = load(sums + v * kLanes<float>);
    for (const Entry *entry = entries + starts[i], *end = entries + starts[i + 1]; entry < end; ++entry) {
      const float* row = panel + entry->column * kWidth;
#pragma GCC unroll 12
      for (int v = 0; v < kVectors; ++v) held[v] += entry->value * load(row + v * kLanes<float>);
    }
#pragma GCC unroll 12
    for (int v = 0; v < kVectors; ++v) store(sums + v * kLanes<float>, held[v]);
  }
}

}  // namespace regnet::REGNET_ISA
