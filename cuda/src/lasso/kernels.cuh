// A target's values are contiguous, as (targets, states, features), and every kernel finds its targets
// through a list. A certified target is dropped from the list, and nothing has to move.
#pragma once

#include "lasso/rules.hpp"
#include "runtime.cuh"

namespace regnet::cuda {

inline constexpr int kTile = 64, kPatch = 4;  // targets or features along a block's, and a thread's, square
inline constexpr int kSide = kTile / kPatch, kProductThreads = kSide * kSide;
inline constexpr int kSlab = 16;            // terms of the product that pass through shared memory at a time
inline constexpr int kTargetsPerBlock = 4;  // in the kernels that give each target a warp

// lasso::Hessian and the steps, on the device.
struct LassoModel {
  int n_states, n_features, stride;
  const double *blocks, *steps;
  double shared_tie;
  const int *tie_offsets, *tied_states;  // compressed rows of the extra ties
  const double* ties;
  double threshold;

  __host__ __device__ Index n_weights() const { return Index{n_states} * n_features; }
};

struct LassoBatch {
  const int* active;
  int n_active;
  const double *cross, *energy;
  const bool* allowed;  // (targets, features)
  double *weights, *ahead;
  double* next;   // a sweep's new weights, or the gradient for the certificate
  double* total;  // (targets, features): the sum over the states
  lasso::Momentum* momentum;
};

// The calling warp's place in the list of active targets.
inline __device__ int warp_slot() { return blockIdx.x * kTargetsPerBlock + threadIdx.x / kWarp; }

static __global__ void sum_states(LassoModel model, LassoBatch batch, const double* values) {
  if (warp_slot() >= batch.n_active) return;
  const Index target = batch.active[warp_slot()];
  for (int feature = threadIdx.x % kWarp; feature < model.n_features; feature += kWarp) {
    double total = 0;
    for (Index at = feature; at < model.n_weights(); at += model.n_features) {
      total += values[target * model.n_weights() + at];
    }
    batch.total[target * model.n_features + feature] = total;
  }
}

// The thread's patch of block(state) * values. Slabs in which all of the tile's weights are zero are skipped.
inline __device__ void multiply_tile(const LassoModel& model, const LassoBatch& batch, int state,
                                     const double* values, double (&sums)[kPatch][kPatch]) {
  __shared__ double matrix[kSlab][kTile], weights[kTile][kSlab + 1];
  const int n = model.n_features, y = threadIdx.x / kSide, x = threadIdx.x % kSide;
  const int first_slot = blockIdx.x * kTile, first_feature = blockIdx.y * kTile;
  const double* block = model.blocks + Index{state} * n * model.stride;
  for (int first = 0; first < n; first += kSlab) {
    bool any = false;
    for (int at = threadIdx.x; at < kSlab * kTile; at += kProductThreads) {
      const int slot = first_slot + at / kSlab, term = first + at % kSlab;
      const bool inside = slot < batch.n_active && term < n;
      const double weight =
          inside ? values[batch.active[slot] * model.n_weights() + Index{state} * n + term] : 0;
      weights[at / kSlab][at % kSlab] = weight;
      any |= weight != 0;
      const int row = first + at / kTile, column = first_feature + at % kTile;
      matrix[at / kTile][at % kTile] = row < n && column < n ? block[Index{row} * model.stride + column] : 0;
    }
    if (!__syncthreads_or(any)) continue;
    if (first_slot + y < batch.n_active) {
#pragma unroll
      for (int term = 0; term < kSlab; ++term) {
#pragma unroll
        for (int p = 0; p < kPatch * kPatch; ++p) {
          const int r = p / kPatch, c = p % kPatch;
          sums[r][c] += weights[y + r * kSide][term] * matrix[term][x + c * kSide];
        }
      }
    }
    __syncthreads();
  }
}

// With kStep, one state's proximal step from `ahead` into `next`, seeing the new weights of the earlier
// states. Without, the gradient at `weights` into `next`, with one state for each blockIdx.z.
template <bool kStep>
__global__ void __launch_bounds__(kProductThreads)
    take_gradient(LassoModel model, LassoBatch batch, int first_state) {
  const int state = first_state + blockIdx.z, n = model.n_features;
  const double* values = kStep ? batch.ahead : batch.weights;
  double sums[kPatch][kPatch] = {};
  multiply_tile(model, batch, state, values, sums);
#pragma unroll
  for (int p = 0; p < kPatch * kPatch; ++p) {
    const int slot = blockIdx.x * kTile + threadIdx.x / kSide + p / kPatch * kSide;
    const int feature = blockIdx.y * kTile + threadIdx.x % kSide + p % kPatch * kSide;
    if (slot >= batch.n_active || feature >= n) continue;
    const Index target = batch.active[slot], pair = target * n + feature;
    const Index first = target * model.n_weights() + feature, at = first + Index{state} * n;
    const double from = values[at];
    double gradient = batch.cross[at] - sums[p / kPatch][p % kPatch];
    if (model.shared_tie > 0) gradient += model.shared_tie * (batch.total[pair] - from);
    for (int tie = model.tie_offsets[state]; tie < model.tie_offsets[state + 1]; ++tie) {
      const int other = model.tied_states[tie];
      gradient += model.ties[tie] * (kStep && other < state ? batch.next : values)[first + Index{other} * n];
    }
    if constexpr (kStep) {
      const double step = model.steps[Index{state} * n + feature];
      const double to =
          batch.allowed[pair] ? lasso::soft_threshold(from + step * gradient, step * model.threshold) : 0;
      batch.next[at] = to;
      if (model.shared_tie > 0) batch.total[pair] += to - from;
    } else {
      batch.next[at] = gradient;
    }
  }
}

// Accepts a sweep's weights, and looks ahead from them.
static __global__ void extrapolate(LassoModel model, LassoBatch batch) {
  if (warp_slot() >= batch.n_active) return;
  const Index target = batch.active[warp_slot()], lane = threadIdx.x % kWarp;
  const Index begin = target * model.n_weights() + lane, end = (target + 1) * model.n_weights();
  double uphill = 0, share = 0;
  for (Index at = begin; at < end; at += kWarp) {
    uphill += (batch.ahead[at] - batch.next[at]) * (batch.next[at] - batch.weights[at]);
  }
  uphill = warp_sum(uphill);
  if (lane == 0) share = batch.momentum[target].next(uphill);
  share = __shfl_sync(kAllLanes, share, 0);
  for (Index at = begin; at < end; at += kWarp) {
    const double weight = batch.next[at];
    batch.ahead[at] = weight + share * (weight - batch.weights[at]);
    batch.weights[at] = weight;
  }
}

// Sets one gap for each active target, from the gradient in `next`.
static __global__ void find_gaps(LassoModel model, LassoBatch batch, double* gaps) {
  if (warp_slot() >= batch.n_active) return;
  const Index target = batch.active[warp_slot()], lane = threadIdx.x % kWarp;
  lasso::Certificate sums;
  for (Index i = lane; i < model.n_weights(); i += kWarp) {
    const Index at = target * model.n_weights() + i;
    sums.add(batch.weights[at], batch.cross[at], batch.next[at],
             batch.allowed[target * model.n_features + i % model.n_features]);
  }
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    const auto other = [&](double value) { return __shfl_xor_sync(kAllLanes, value, distance); };
    sums.merge({other(sums.cross_dot), other(sums.gradient_dot), other(sums.norm), other(sums.steepest)});
  }
  if (lane == 0) gaps[warp_slot()] = sums.relative_gap(batch.energy[target], model.threshold);
}

}  // namespace regnet::cuda
