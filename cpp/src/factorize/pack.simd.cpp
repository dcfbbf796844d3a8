#include "factorize/pack.hpp"

#include "regnet/effects.hpp"
#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

template <class T>
Index count_nonzero(const T* values, Index n) {
  Index count = 0;
  for (Index i = 0; i < n; ++i) count += values[i] != 0;
  return count;
}

// Compares each tile of the panels with its mirror image, and sums the squares.
PackScan scan_panels(const float* panels, Index size) {
  constexpr int kWidth = kLanes<float>;
  Vec<float> smallest = {}, largest = {}, asymmetry = {};
  double energy[kPanelRows] = {};
  for (Index p = 0; p < size; p += kPanelRows) {
    for (Index q = 0; q < size; q += kPanelRows) {
      const float* tile = panels + p * size + q * kPanelRows;
      const float* mirror = panels + q * size + p * kPanelRows;
      for (int j = 0; j < kPanelRows; ++j) {
        const float* row = tile + j * kPanelRows;
#pragma GCC unroll 1
        for (int r = 0; r < kPanelRows; ++r) energy[r] += double{row[r]} * row[r];
        for (int r = 0; r < kPanelRows; r += kWidth) {
          const Vec<float> values = load(row + r);
          smallest = min(smallest, values);
          largest = max(largest, values);
          if (q > p) continue;
          Vec<float> mirrored = {};
          for (int lane = 0; lane < kWidth; ++lane) mirrored[lane] = mirror[(r + lane) * kPanelRows + j];
          asymmetry = max(asymmetry, abs(values - mirrored));
        }
      }
    }
  }
  double total = 0;
  for (const double part : energy) total += part;
  return {total, max_lanes(largest), max_lanes(asymmetry), max_lanes(-smallest) == 0};
}

}  // namespace

template <class T>
Index find_members(const T* matrix, Index n, std::int32_t* members) {
  Index n_members = 0;
  for (Index i = 0; i < n; ++i) {
    if (matrix[i * n + i] != 0 || count_nonzero(matrix + i * n, n) > 0) members[n_members++] = i;
  }
  return n_members;
}

template <class T>
PackScan fill_panels(const T* matrix, Index n, const std::int32_t* members, Index n_members, float* panels) {
  const Index size = (n_members + kPanelRows - 1) / kPanelRows * kPanelRows;
  Index n_left_out = 0;
  for (Index j = 0; j < n_members; ++j) {
    const T* row = matrix + members[j] * n;
    n_left_out += count_nonzero(row, n);
    for (Index p = 0; p < n_members; p += kPanelRows) {
      float* to = panels + p * size + j * kPanelRows;
      for (Index r = 0; r < min(kPanelRows, n_members - p); ++r) {
        const T value = row[members[p + r]];
        n_left_out -= value != 0;
        to[r] = static_cast<float>(value);
      }
    }
  }
  PackScan scan = scan_panels(panels, size);
  scan.valid &= n_left_out == 0;
  return scan;
}

template Index find_members(const float*, Index, std::int32_t*);
template Index find_members(const double*, Index, std::int32_t*);
template PackScan fill_panels(const float*, Index, const std::int32_t*, Index, float*);
template PackScan fill_panels(const double*, Index, const std::int32_t*, Index, float*);

}  // namespace regnet::REGNET_ISA
