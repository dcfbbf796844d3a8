// Values are stored as (panels, nodes, lanes), and blockIdx.y picks a panel, so that the blocks in flight
// gather from one panel, which the second-level cache can hold. Eight threads share a node's 128 bytes.
#pragma once

#include "runtime.cuh"
#include "walk/sparse.hpp"

namespace regnet::cuda {

using walk::Node;

inline constexpr int kThreadsPerNode = 8, kNodesAtOnce = 16, kWalkThreads = kThreadsPerNode * kNodesAtOnce;
inline constexpr int kNodesPerBlock = 4 * kNodesAtOnce;
// Longer rows are summed in pieces. That spreads a hub over the device, and keeps float sums accurate.
inline constexpr Index kEdgesPerPiece = 64;

// One thread's lanes of a node.
template <class Real>
struct alignas(16) Lanes {
  static constexpr int kCount = 16 / sizeof(Real), kPerPanel = kCount * kThreadsPerNode;
  Real values[kCount];
};

// One kind of edges: those within the stages, or those between them.
template <class Real>
struct Edges {
  const Index *offsets, *piece_offsets;  // for each node; a short row has no pieces
  const Index* piece_edges;              // where each piece begins and ends
  const Node* sources;
  const Real* weights;
};

template <class Real>
struct WalkSweep {
  Edges<Real> edges;
  const int* panels;  // those still moving
  Index n_nodes, n_pieces, begin, end;
  const std::uint8_t* kept;
  const Real* importance;
  bool first, measure_largest;
  const Lanes<Real>* from;  // the scores in a stage's first sweep, then the last sweep's changes
  Lanes<Real>*changes, *scores, *pieces;
  Real* block_measures;  // (listed panels, blocks, lanes)
};

// The calling thread's lanes of the first row of its panel.
template <class Part>
__device__ Part* own_lanes(Part* values, const int* panels, Index n_rows) {
  return values + panels[blockIdx.y] * n_rows * kThreadsPerNode + threadIdx.x % kThreadsPerNode;
}

template <class Real>
__device__ Lanes<Real> gather(const Edges<Real>& edges, Index edge, Index end, const Lanes<Real>* from) {
  Lanes<Real> sum{};
#pragma unroll 4
  for (; edge < end; ++edge) {
    const Lanes<Real> source = from[Index{edges.sources[edge]} * kThreadsPerNode];
    const Real weight = edges.weights[edge];
#pragma unroll
    for (int i = 0; i < Lanes<Real>::kCount; ++i) sum.values[i] += weight * source.values[i];
  }
  return sum;
}

template <class Real>
__global__ void __launch_bounds__(kWalkThreads) sum_pieces(WalkSweep<Real> sweep, Index begin, Index end) {
  const Index piece = begin + Index{blockIdx.x} * kNodesAtOnce + threadIdx.x / kThreadsPerNode;
  if (piece >= end) return;
  const Index* range = sweep.edges.piece_edges + 2 * piece;
  own_lanes(sweep.pieces, sweep.panels, sweep.n_pieces)[piece * kThreadsPerNode] =
      gather(sweep.edges, range[0], range[1], own_lanes(sweep.from, sweep.panels, sweep.n_nodes));
}

template <class Real>
__device__ Lanes<Real> inflow(const WalkSweep<Real>& sweep, Index node) {
  const Edges<Real>& edges = sweep.edges;
  const Index begin = edges.piece_offsets[node], end = edges.piece_offsets[node + 1];
  if (begin == end) {
    return gather(edges, edges.offsets[node], edges.offsets[node + 1],
                  own_lanes(sweep.from, sweep.panels, sweep.n_nodes));
  }
  const Lanes<Real>* pieces = own_lanes(sweep.pieces, sweep.panels, sweep.n_pieces);
  double sums[Lanes<Real>::kCount] = {};
  for (Index at = begin; at < end; ++at) {
    const Lanes<Real> piece = pieces[at * kThreadsPerNode];
#pragma unroll
    for (int i = 0; i < Lanes<Real>::kCount; ++i) sums[i] += piece.values[i];
  }
  Lanes<Real> sum;
#pragma unroll
  for (int i = 0; i < Lanes<Real>::kCount; ++i) sum.values[i] = static_cast<Real>(sums[i]);
  return sum;
}

template <class Real>
__device__ Real combine(Real a, Real b, bool largest) {
  return largest ? max(a, b) : a + b;
}

// Combines the block's kNodesAtOnce measures of each lane, in a fixed order.
template <class Real>
__device__ void store_measures(Lanes<Real> measure, bool largest, Real* out) {
  constexpr int kCount = Lanes<Real>::kCount, kWidth = Lanes<Real>::kPerPanel;
  __shared__ Real measures[kNodesAtOnce * kWidth];
#pragma unroll
  for (int i = 0; i < kCount; ++i) measures[threadIdx.x * kCount + i] = measure.values[i];
  __syncthreads();
  if (threadIdx.x >= kWidth) return;
  Real total = 0;
  for (int row = 0; row < kNodesAtOnce; ++row)
    total = combine(total, measures[row * kWidth + threadIdx.x], largest);
  out[threadIdx.x] = total;
}

// One Jacobi sweep over a stage. Until its first, a node's score holds its starting mass.
template <class Real>
__global__ void __launch_bounds__(kWalkThreads) sweep_nodes(WalkSweep<Real> sweep) {
  constexpr int kCount = Lanes<Real>::kCount;
  Lanes<Real>* scores = own_lanes(sweep.scores, sweep.panels, sweep.n_nodes);
  const Index first = sweep.begin + Index{blockIdx.x} * kNodesPerBlock,
              end = min(sweep.end, first + kNodesPerBlock);
  Lanes<Real> measure{};
  for (Index node = first + threadIdx.x / kThreadsPerNode; node < end; node += kNodesAtOnce) {
    Lanes<Real> change = inflow(sweep, node);
    if (sweep.first || sweep.kept[node]) {
      Lanes<Real> score = scores[node * kThreadsPerNode];
#pragma unroll
      for (int i = 0; i < kCount; ++i) score.values[i] += change.values[i];
      if (sweep.kept[node]) scores[node * kThreadsPerNode] = score;
      if (sweep.first) change = score;
    }
    own_lanes(sweep.changes, sweep.panels, sweep.n_nodes)[node * kThreadsPerNode] = change;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      measure.values[i] =
          combine(measure.values[i], sweep.importance[node] * change.values[i], sweep.measure_largest);
    }
  }
  const Index block = Index{blockIdx.y} * gridDim.x + blockIdx.x;
  store_measures(measure, sweep.measure_largest, sweep.block_measures + block * Lanes<Real>::kPerPanel);
}

// One block for each listed panel. `measures` is (panels, lanes).
template <class Real>
__global__ void __launch_bounds__(kWalkThreads)
    total_measures(WalkSweep<Real> sweep, Index n_blocks, Real* measures) {
  constexpr int kCount = Lanes<Real>::kCount, kWidth = Lanes<Real>::kPerPanel;
  const Real* panel = sweep.block_measures + blockIdx.x * n_blocks * kWidth;
  Lanes<Real> measure{};
  for (Index at = threadIdx.x * kCount; at < n_blocks * kWidth; at += kWalkThreads * kCount) {
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      measure.values[i] = combine(measure.values[i], panel[at + i], sweep.measure_largest);
  }
  store_measures(measure, sweep.measure_largest, measures + Index{sweep.panels[blockIdx.x]} * kWidth);
}

// walk::Sparse, on the device.
struct SparseView {
  const Index* offsets;
  const Node* columns;
  const double* values;
};

template <class Real>
__device__ Index place_of(Index lane, Index node, Index n_nodes) {
  constexpr int kWidth = Lanes<Real>::kPerPanel;
  return (lane / kWidth * n_nodes + node) * kWidth + lane % kWidth;
}

// One block for each lane. Repeats of a node are adjacent, and the first of them takes their sum.
template <class Real>
__global__ void place_starts(SparseView starts, Index first_lane, Index n_nodes, Real* scores) {
  const Index begin = starts.offsets[first_lane + blockIdx.x],
              end = starts.offsets[first_lane + blockIdx.x + 1];
  for (Index at = begin + threadIdx.x; at < end; at += blockDim.x) {
    const Node node = starts.columns[at];
    if (at > begin && starts.columns[at - 1] == node) continue;
    double mass = 0;
    for (Index next = at; next < end && starts.columns[next] == node; ++next) mass += starts.values[next];
    scores[place_of<Real>(blockIdx.x, node, n_nodes)] = static_cast<Real>(mass);
  }
}

// One thread for each score. `out` is (rows, lanes), or with `by_lane` its transpose.
template <class Real, class Out>
__global__ void read_out(SparseView readout, const double* lane_scales, Index n_rows, Index n_lanes,
                         bool by_lane, Index n_nodes, const Real* scores, Out* out) {
  const Index at = Index{blockIdx.x} * blockDim.x + threadIdx.x, row = at / n_lanes, lane = at % n_lanes;
  if (row >= n_rows) return;
  double sum = 0;
  for (Index entry = readout.offsets[row]; entry < readout.offsets[row + 1]; ++entry) {
    sum += readout.values[entry] * scores[place_of<Real>(lane, readout.columns[entry], n_nodes)];
  }
  out[by_lane ? lane * n_rows + row : at] = static_cast<Out>(sum * lane_scales[lane]);
}

}  // namespace regnet::cuda
