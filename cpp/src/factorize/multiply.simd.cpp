// C x for one group. A tile of two vectors of rows by a strip of columns stays in registers, and one panel
// of C serves all the strips from the cache. Each sum runs over j in order, whatever the shape of its tile.
#include "factorize/kernels.hpp"
#include "regnet/effects.hpp"
#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

constexpr int kWidth = kLanes<float>;
constexpr int kMaxStrip = kVectorRegisters == 32 ? 12 : kVectorBytes == 32 ? 6 : 5;

struct Tile {
  const ProductTask& task;
  Index row, first_column;
  const char* prefetch;  // this tile's share of the next panel
  Index prefetch_step;
};

// Columns are split evenly, because a narrow last strip could not hide the latency of its sums.
struct Strips {
  Index n, narrow, n_wide;
  explicit Strips(Index n_columns)
      : n((n_columns + kMaxStrip - 1) / kMaxStrip), narrow(n_columns / n), n_wide(n_columns % n) {}
  Index first(Index strip) const { return strip * narrow + min(strip, n_wide); }
  Index width(Index strip) const { return narrow + (strip < n_wide); }
};

// Lays out a strip as [j / kPanelRows][column][j % kPanelRows], so that a tile reads it at fixed offsets.
void gather_strip(const ProductTask& task, Index first, Index width) {
  for (Index c = 0; c < width; ++c) {
    const float* x = task.columns[first + c].x;
    float* to = task.scratch + first * task.size + c * kPanelRows;
    for (Index j = 0; j < task.size; j += kPanelRows, to += width * kPanelRows) {
      for (int r = 0; r < kPanelRows; ++r) to[r] = x[task.members[j + r]];
    }
  }
}

template <int kVectors, int kColumns>
void multiply_tile(const Tile& tile) {
  const ProductTask& task = tile.task;
  const float* matrix = task.panels + tile.row / kPanelRows * kPanelRows * task.size + tile.row % kPanelRows;
  const Index next_vector = kWidth == kPanelRows ? kPanelRows * task.size : kWidth;
  const float* x = task.scratch + tile.first_column * task.size;
  const char* prefetch = tile.prefetch;
  Vec<float> sums[kColumns][kVectors] = {};
  for (Index j = 0; j < task.size; j += kPanelRows, x += (kColumns - 1) * kPanelRows) {
#pragma GCC unroll 4
    for (int r = 0; r < kPanelRows; ++r, ++x, matrix += kPanelRows, prefetch += tile.prefetch_step) {
      __builtin_prefetch(prefetch, 0, 2);
      Vec<float> rows[kVectors];
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) rows[v] = load(matrix + v * next_vector);
#pragma GCC unroll 12
      for (int c = 0; c < kColumns; ++c) {
#pragma GCC unroll 2
        for (int v = 0; v < kVectors; ++v) sums[c][v] += rows[v] * x[c * kPanelRows];
      }
    }
  }
#pragma GCC unroll 12
  for (int c = 0; c < kColumns; ++c) {
    float* product = task.columns[tile.first_column + c].product + tile.row;
#pragma GCC unroll 2
    for (int v = 0; v < kVectors; ++v) store(product + v * kWidth, sums[c][v]);
  }
}

template <int kVectors, int kColumns = kMaxStrip>
void multiply_strip(const Tile& tile, Index width) {
  if constexpr (kColumns > 1) {
    if (width < kColumns) return multiply_strip<kVectors, kColumns - 1>(tile, width);
  }
  multiply_tile<kVectors, kColumns>(tile);
}

void sum_quadratics(const ProductTask& task, Index first, Index width) {
  for (Index c = 0; c < width; ++c) {
    const ProductColumn& column = task.columns[first + c];
    const float* x = task.scratch + first * task.size + c * kPanelRows;
    Vec<float> sums[kPanelRows / kWidth] = {};
    for (Index row = task.begin; row < task.end; row += kPanelRows) {
      for (int r = 0; r < kPanelRows; r += kWidth) {
        sums[r / kWidth] += load(x + row * width + r) * load(column.product + row + r);
      }
    }
    double total = 0;
    for (int r = 0; r < kPanelRows; ++r) total += sums[r / kWidth][r % kWidth];
    *column.quadratic = total;
  }
}

}  // namespace

void multiply(const ProductTask& task) {
  constexpr Index kTileRows = 2 * kWidth;
  const Strips strips(task.n_columns);
  for (Index s = 0; s < strips.n; ++s) gather_strip(task, strips.first(s), strips.width(s));
  const Index step = (kTileRows * sizeof(float) + strips.n - 1) / strips.n;
  for (Index row = task.begin; row < task.end; row += kTileRows) {
    const Index ahead = row + max(kTileRows, kPanelRows);
    const auto* next =
        reinterpret_cast<const char*>(task.panels + (ahead < task.end ? ahead : row) * task.size);
    for (Index s = 0; s < strips.n; ++s) {
      const Tile tile{task, row, strips.first(s), next + s * step * task.size, step};
      if (kTileRows > kPanelRows && row + kTileRows > task.end) {
        multiply_strip<1>(tile, strips.width(s));
      } else {
        multiply_strip<2>(tile, strips.width(s));
      }
    }
  }
  for (Index s = 0; s < strips.n; ++s) sum_quadratics(task, strips.first(s), strips.width(s));
}

void add_scattered(const float* values, const std::int32_t* members, Index size, float weight, float* sums) {
#pragma GCC unroll 4
  for (Index i = 0; i < size; ++i) sums[members[i]] += weight * values[i];
}

}  // namespace regnet::REGNET_ISA
