// The products of every group's packed matrix with the columns of all running fits, and their sums over
// the groups. Matrices over those columns are row-major, with a pitch that is a multiple of kTileColumns.
#pragma once

#include <cstdint>

#include "regnet/effects.hpp"
#include "runtime.cuh"

namespace regnet::cuda {
namespace {

constexpr int kTileRows = 128, kTileColumns = 64, kTileDepth = kPanelRows;
constexpr int kPatch = 8;  // a thread's square of sums, in four quarters
constexpr int kQuad = 4;
constexpr int kThreadRows = kTileRows / kPatch, kThreadColumns = kTileColumns / kPatch;
constexpr int kProductThreads = kThreadRows * kThreadColumns;
constexpr int kSumThreads = kTileColumns;

// Up to kTileRows rows of one group.
struct RowTile {
  Index panels;  // where the group's matrix starts
  int members;   // where its members start, which is also its first row of the products
  int size, first_row;
};

struct EffectsView {
  int n_tfs, n_groups;
  const float* panels;
  const std::int32_t* members;
  const RowTile* tiles;
  const int* first_tile;  // of each group, and one past the last
  const int* rows;        // n_tfs x n_groups: the TF's row of the products, or -1 where it is silent
};

struct Columns {
  int pitch;
  const int* source;  // of each running column, its place among the columns of all fits
  int n_running;
  float* x;               // (n_tfs + 1) x pitch: the running columns side by side, padded with zeros
  float* weights;         // n_groups x pitch: the same columns of a
  float* products;        // rows of all groups x pitch
  float* tile_quadratic;  // tiles x pitch
};

// The factors of all fits. Each column of x, and of a, is contiguous.
struct Factors {
  float* x;
  float* numerator;
  double* a;
  double* quadratic;
};

__device__ float4 load4(const float* from) { return *reinterpret_cast<const float4*>(from); }
__device__ void store4(float* to, float4 values) { *reinterpret_cast<float4*>(to) = values; }

// The grid is (TFs and the zero row, then groups) x blocks of columns.
__global__ void __launch_bounds__(kSumThreads)
    gather_columns(EffectsView effects, Factors factors, Columns columns) {
  const int row = blockIdx.x, c = blockIdx.y * kSumThreads + threadIdx.x;
  const bool running = c < columns.n_running;
  const Index source = running ? columns.source[c] : 0;
  if (row <= effects.n_tfs) {
    columns.x[Index{row} * columns.pitch + c] =
        running && row < effects.n_tfs ? factors.x[source * effects.n_tfs + row] : 0;
  } else {
    const Index k = row - effects.n_tfs - 1;
    columns.weights[k * columns.pitch + c] =
        running ? static_cast<float>(factors.a[source * effects.n_groups + k]) : 0;
  }
}

// One step's operands on their way from global to shared memory, held in registers meanwhile.
struct Operands {
  static constexpr int kMatrixQuads = kTileRows * kTileDepth / kQuad / kProductThreads;
  static constexpr int kColumnQuads = kTileColumns * kTileDepth / kQuad / kProductThreads;
  static constexpr int kQuadsPerPanelRow = kPanelRows / kQuad, kQuadsPerRow = kTileColumns / kQuad;
  float4 matrix[kMatrixQuads], x[kColumnQuads];

  __device__ void fetch(const EffectsView& effects, const RowTile& tile, const float* columns, int pitch,
                        int depth) {
#pragma unroll
    for (int q = 0; q < kMatrixQuads; ++q) {
      const int at = q * kProductThreads + threadIdx.x, within = at % (kTileDepth * kQuadsPerPanelRow);
      const int panel_row = tile.first_row + at / (kTileDepth * kQuadsPerPanelRow) * int{kPanelRows};
      const Index offset = tile.panels + Index{panel_row} * tile.size + depth * kPanelRows + within * kQuad;
      matrix[q] = panel_row < tile.size ? load4(effects.panels + offset) : float4{};
    }
#pragma unroll
    for (int q = 0; q < kColumnQuads; ++q) {
      const int at = q * kProductThreads + threadIdx.x;
      const Index tf = effects.members[tile.members + depth + at / kQuadsPerRow];
      x[q] = load4(columns + tf * pitch + at % kQuadsPerRow * kQuad);
    }
  }

  // The matrix keeps its panel layout, in which stores are contiguous.
  __device__ void stash(float* shared_matrix, float* shared_x) const {
#pragma unroll
    for (int q = 0; q < kMatrixQuads; ++q)
      store4(shared_matrix + (q * kProductThreads + threadIdx.x) * kQuad, matrix[q]);
#pragma unroll
    for (int q = 0; q < kColumnQuads; ++q)
      store4(shared_x + (q * kProductThreads + threadIdx.x) * kQuad, x[q]);
  }
};

// A thread's rows, and its columns, are two runs of kQuad, half a tile apart.
__device__ int patch_place(int thread, int index, int tile_size) {
  return index / kQuad * (tile_size / 2) + thread * kQuad + index % kQuad;
}

__device__ void unpack(float4 low, float4 high, float (&to)[kPatch]) {
  to[0] = low.x, to[1] = low.y, to[2] = low.z, to[3] = low.w;
  to[4] = high.x, to[5] = high.y, to[6] = high.z, to[7] = high.w;
}

// One block for each row tile and block of columns. Neighbours share the row tile, which so stays in the
// cache. Also sums x' C x over the tile's rows.
__global__ void __launch_bounds__(kProductThreads) multiply_tiles(EffectsView effects, Columns columns) {
  __shared__ __align__(16) float matrix[kTileRows * kTileDepth];
  __shared__ __align__(16) float x[kTileDepth * kTileColumns];
  __shared__ float quadratics[kThreadRows][kTileColumns];
  const int blocks_per_tile = columns.pitch / kTileColumns, tile_index = blockIdx.x / blocks_per_tile;
  const int first_column = blockIdx.x % blocks_per_tile * kTileColumns;
  const RowTile tile = effects.tiles[tile_index];
  const int thread_row = threadIdx.x / kThreadColumns, thread_column = threadIdx.x % kThreadColumns;
  const int my_row = thread_row * kQuad, my_column = thread_column * kQuad;
  const float* my_matrix = matrix + my_row / kPanelRows * kPanelRows * kTileDepth + my_row % kPanelRows;

  float sums[kPatch][kPatch] = {}, left[kPatch], right[kPatch];
  Operands operands;
  operands.fetch(effects, tile, columns.x + first_column, columns.pitch, 0);
  for (int depth = 0; depth < tile.size; depth += kTileDepth) {
    operands.stash(matrix, x);
    __syncthreads();
    if (depth + kTileDepth < tile.size)
      operands.fetch(effects, tile, columns.x + first_column, columns.pitch, depth + kTileDepth);
#pragma unroll
    for (int j = 0; j < kTileDepth; ++j) {
      const float *rows = my_matrix + j * kPanelRows, *values = x + j * kTileColumns + my_column;
      unpack(load4(rows), load4(rows + kTileRows / 2 * kTileDepth), left);
      unpack(load4(values), load4(values + kTileColumns / 2), right);
#pragma unroll
      for (int p = 0; p < kPatch * kPatch; ++p)
        sums[p / kPatch][p % kPatch] += left[p / kPatch] * right[p % kPatch];
    }
    __syncthreads();
  }

  float quadratic[kPatch] = {};
#pragma unroll
  for (int r = 0; r < kPatch; ++r) {
    const int row = tile.first_row + patch_place(thread_row, r, kTileRows);
    if (row >= tile.size) continue;
    const float* values =
        columns.x + Index{effects.members[tile.members + row]} * columns.pitch + first_column + my_column;
    unpack(load4(values), load4(values + kTileColumns / 2), right);
#pragma unroll
    for (int c = 0; c < kPatch; ++c) quadratic[c] += right[c] * sums[r][c];
    float* products = columns.products + Index{tile.members + row} * columns.pitch + first_column + my_column;
    store4(products, {sums[r][0], sums[r][1], sums[r][2], sums[r][3]});
    store4(products + kTileColumns / 2, {sums[r][4], sums[r][5], sums[r][6], sums[r][7]});
  }
#pragma unroll
  for (int c = 0; c < kPatch; ++c)
    quadratics[thread_row][patch_place(thread_column, c, kTileColumns)] = quadratic[c];
  __syncthreads();
  if (threadIdx.x >= kTileColumns) return;
  float total = 0;
  for (int r = 0; r < kThreadRows; ++r) total += quadratics[r][threadIdx.x];
  columns.tile_quadratic[Index{tile_index} * columns.pitch + first_column + threadIdx.x] = total;
}

// The grid is (TFs, then groups) x blocks of columns. Each thread gathers one sum, so none needs an atomic.
__global__ void __launch_bounds__(kSumThreads)
    sum_products(EffectsView effects, Columns columns, Factors factors) {
  const int row = blockIdx.x, c = blockIdx.y * kSumThreads + threadIdx.x;
  if (c >= columns.n_running) return;
  const Index source = columns.source[c], pitch = columns.pitch;
  if (row < effects.n_tfs) {
    float sum = 0;
#pragma unroll 8
    for (int k = 0; k < effects.n_groups; ++k) {
      const int at = effects.rows[Index{row} * effects.n_groups + k];
      sum += columns.weights[k * pitch + c] * (at < 0 ? 0 : columns.products[at * pitch + c]);
    }
    factors.numerator[source * effects.n_tfs + row] = sum;
  } else {
    const int k = row - effects.n_tfs;
    double sum = 0;
    for (int t = effects.first_tile[k]; t < effects.first_tile[k + 1]; ++t)
      sum += columns.tile_quadratic[t * pitch + c];
    factors.quadratic[source * effects.n_groups + k] = sum;
  }
}

}  // namespace
}  // namespace regnet::cuda
