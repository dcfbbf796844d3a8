// Within a row, "corr[i, h] < corr[i, j] - margin" is the same as "rank[i, h] < limit[i, j]", where both
// count the row's entries below a value. The counting is then a tiled product over 15-bit integers, two
// to a word, and float64 is needed only for the ranking.
#include "regnet/cuda/csi.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "regnet/scratch.hpp"
#include "runtime.cuh"

namespace regnet::cuda {
namespace {

using Rank = std::uint16_t;

constexpr int kThreads = 256;
constexpr int kSortedRun = 2048;       // values that a block sorts at a time
constexpr int kTile = 64, kPatch = 4;  // pairs along one side of a block's, and a thread's, square
constexpr int kSide = kTile / kPatch;  // threads along one side of a block
constexpr int kTileWords = kTile / 2;  // of a row of ranks, in one pass
constexpr Rank kNeverBelow = 0x7fff;   // the rank of padding
constexpr unsigned kTopBits = 0x80008000u;
constexpr Index kMaxGridDepth = 65535;
// Bounds the wait for Ctrl-C.
constexpr Index kMaxEntriesPerBatch = Index{1} << 27;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
static_assert(kMaxCsiSize <= kNeverBelow && kSide * kSide == kThreads);

__device__ double upper_entry(const double* matrix, int n, int i, int j) {
  return matrix[Index{min(i, j)} * n + max(i, j)];
}

// `n` is a power of two. Waits for the block before and after.
__device__ void bitonic_sort(double* values, int n) {
  for (int run = 2; run <= n; run *= 2) {
    for (int distance = run / 2; distance > 0; distance /= 2) {
      __syncthreads();
      for (int pair = threadIdx.x; pair < n / 2; pair += blockDim.x) {
        const int low = 2 * pair - (pair & (distance - 1));
        const double a = values[low], b = values[low + distance];
        if ((a > b) == ((low & run) == 0)) values[low] = b, values[low + distance] = a;
      }
    }
  }
  __syncthreads();
}

// `n` is a power of two.
__device__ int count_below(const double* sorted, int n, double value) {
  int count = 0;
  for (int step = n / 2; step > 0; step /= 2) count += sorted[count + step - 1] < value ? step : 0;
  return count + (sorted[count] < value);
}

// One block for each row. Rows of `ranks` and `limits` are `pitch` long.
__global__ void __launch_bounds__(kThreads)
    rank_rows(const double* corr, int n, int pitch, double margin, Rank* ranks, Rank* limits) {
  __shared__ double sorted[kSortedRun];
  const int i = blockIdx.x;
  const double* matrix = corr + Index{blockIdx.y} * n * n;
  const Index row = (Index{blockIdx.y} * n + i) * pitch;
  for (int j = threadIdx.x; j < pitch; j += blockDim.x) {
    ranks[row + j] = j < n ? 0 : kNeverBelow;
    limits[row + j] = 0;
  }
  for (int first = 0; first < n; first += kSortedRun) {
    int length = 1;
    while (length < min(kSortedRun, n - first)) length *= 2;
    for (int h = threadIdx.x; h < length; h += blockDim.x) {
      sorted[h] = first + h < n ? upper_entry(matrix, n, i, first + h) : kInfinity;
    }
    bitonic_sort(sorted, length);
    for (int j = threadIdx.x; j < n; j += blockDim.x) {
      const double value = upper_entry(matrix, n, i, j);
      ranks[row + j] += count_below(sorted, length, value);
      limits[row + j] += count_below(sorted, length, value - margin);
    }
    __syncthreads();
  }
}

// Subtracting two packed ranks from this leaves the top bit of each half set where rank < limit.
__device__ unsigned comparand(Rank limit) { return (limit + 0x7fffu) * 0x10001u; }

// One block for each tile on or above the diagonal. It writes the tile and its mirror image.
__global__ void __launch_bounds__(kThreads)
    count_tiles(const Rank* ranks, const Rank* limits, int n, int pitch, Rank* counts) {
  if (blockIdx.x < blockIdx.y) return;
  __shared__ unsigned row_ranks[kTile][kTileWords + 1], column_ranks[kTile][kTileWords + 1];
  const auto* words = reinterpret_cast<const unsigned*>(ranks + Index{blockIdx.z} * n * pitch);
  limits += Index{blockIdx.z} * n * pitch;
  counts += Index{blockIdx.z} * n * n;
  const int first_i = blockIdx.y * kTile, first_j = blockIdx.x * kTile;
  const int y = threadIdx.x / kSide, x = threadIdx.x % kSide;

  unsigned by_row[kPatch][kPatch], by_column[kPatch][kPatch], halves[kPatch][kPatch] = {};
#pragma unroll
  for (int p = 0; p < kPatch * kPatch; ++p) {
    const int r = p / kPatch, c = p % kPatch;
    const int i = min(first_i + y + r * kSide, n - 1), j = min(first_j + x + c * kSide, n - 1);
    by_row[r][c] = comparand(limits[i * pitch + j]);
    by_column[r][c] = comparand(limits[j * pitch + i]);
  }
  for (int first_word = 0; first_word < pitch / 2; first_word += kTileWords) {
    for (int at = threadIdx.x; at < kTile * kTileWords; at += kThreads) {
      const int row = at / kTileWords, word = at % kTileWords;
      row_ranks[row][word] = words[min(first_i + row, n - 1) * (pitch / 2) + first_word + word];
      column_ranks[row][word] = words[min(first_j + row, n - 1) * (pitch / 2) + first_word + word];
    }
    __syncthreads();  // the tiles are loaded
#pragma unroll 4
    for (int word = 0; word < kTileWords; ++word) {
#pragma unroll
      for (int p = 0; p < kPatch * kPatch; ++p) {
        const int r = p / kPatch, c = p % kPatch;
        const unsigned below_in_row = by_row[r][c] - row_ranks[y + r * kSide][word];
        const unsigned below_in_column = by_column[r][c] - column_ranks[x + c * kSide][word];
        halves[r][c] += (below_in_row & below_in_column & kTopBits) >> 15;
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int p = 0; p < kPatch * kPatch; ++p) {
    const int r = p / kPatch, c = p % kPatch, i = first_i + y + r * kSide, j = first_j + x + c * kSide;
    if (i <= j && j < n)
      counts[i * n + j] = counts[j * n + i] = (halves[r][c] & 0xffff) + (halves[r][c] >> 16);
  }
}

}  // namespace

void csi(const double* corr, Index n_matrices, Index n, double margin, double* out, Team& team) {
  const Index n_entries = n * n, pitch = round_up(n, kTile);
  for (Index k = 0; k < n_matrices; ++k) check_csi_input(corr + k * n_entries, n, margin, team);
  const Index bytes_each = n_entries * (sizeof(double) + sizeof(Rank)) + 2 * n * pitch * sizeof(Rank);
  const Index most = std::min({n_matrices, kMaxGridDepth, ceil_div(kMaxEntriesPerBatch, n_entries)});
  const Index batch = items_that_fit(0, bytes_each, most, "csi");
  DeviceBuffer<double> matrices(batch * n_entries);
  DeviceBuffer<Rank> ranks(batch * n * pitch), limits(batch * n * pitch), counts(batch * n_entries);
  // Counts cross the bus as 16-bit integers, a quarter of the size of the result.
  const auto host_counts = make_scratch<Rank>(batch * n_entries);

  for (Index first = 0; first < n_matrices; first += batch) {
    team.checkpoint();
    const auto size = static_cast<unsigned>(std::min(batch, n_matrices - first));
    const unsigned n_tiles = blocks_for(n, kTile);
    matrices.upload(corr + first * n_entries, size * n_entries);
    launch(rank_rows, {dim3(n, size), std::min<unsigned>(kThreads, pitch / 2)}, matrices.data(), n, pitch,
           margin, ranks.data(), limits.data());
    launch(count_tiles, {dim3(n_tiles, n_tiles, size), kThreads}, ranks.data(), limits.data(), n, pitch,
           counts.data());
    counts.download(host_counts.get(), size * n_entries);
    team.for_each(size * n_tiles, [&](Index task, int) {
      const Index begin = task * n_entries / n_tiles, end = (task + 1) * n_entries / n_tiles;
      for (Index at = begin; at < end; ++at)
        out[first * n_entries + at] = static_cast<double>(host_counts[at]) / n;
    });
  }
}

}  // namespace regnet::cuda
