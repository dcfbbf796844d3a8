#include "passes.hpp"

#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

using V = Vec<float>;
constexpr Index kWidth = kLanes<float>, kTile = kNetTileVectors * kWidth;

const float* row_of(const SparseNet& net, Index value, const float* inputs, const float* units) {
  return value < net.n_inputs ? inputs + value * kTile : units + (value - net.n_inputs) * kTile;
}

}  // namespace

Index net_lanes() { return kWidth; }

void forward_pass(const SparseNet& shared_net, const float* weights, const float* inputs, float* units) {
  const SparseNet net = shared_net;  // a copy, which the stores cannot alias
  for (Index unit = 0; unit < net.n_units; ++unit) {
    V sums[kNetTileVectors] = {};
    for (Index edge = net.offsets[unit]; edge < net.offsets[unit + 1]; ++edge) {
      const float* source = row_of(net, net.sources[edge], inputs, units);
      const V weight = splat(weights[edge]);
      for (int v = 0; v < kNetTileVectors; ++v) sums[v] += weight * load(source + v * kWidth);
    }
    const V floor = splat(net.floors[unit]);
    for (int v = 0; v < kNetTileVectors; ++v) store(units + unit * kTile + v * kWidth, max(sums[v], floor));
  }
}

void backward_pass(const SparseNet& shared_net, const float* weights, const float* inputs, const float* units,
                   float* slopes, float* partials) {
  const SparseNet net = shared_net;
  for (Index unit = net.n_units - 1; unit >= 0; --unit) {
    V slope[kNetTileVectors];
    const V floor = splat(net.floors[unit]);
    for (int v = 0; v < kNetTileVectors; ++v) {
      const Index at = unit * kTile + v * kWidth;
      slope[v] = load(units + at) > floor ? load(slopes + at) : V{};
      store(slopes + at, V{});
    }
    const Index end = net.offsets[unit + 1];
    for (Index edge = net.offsets[unit]; edge < end; ++edge) {
      const Index value = net.sources[edge];
      const float* source = row_of(net, value, inputs, units);
      V sums[2] = {load(partials + edge * kWidth), V{}};
      for (int v = 0; v < kNetTileVectors; ++v) sums[v % 2] += slope[v] * load(source + v * kWidth);
      store(partials + edge * kWidth, sums[0] + sums[1]);
      if (value < net.n_inputs) continue;
      float* upstream = slopes + (value - net.n_inputs) * kTile;
      const V weight = splat(weights[edge]);
      for (int v = 0; v < kNetTileVectors; ++v) {
        store(upstream + v * kWidth, load(upstream + v * kWidth) + weight * slope[v]);
      }
    }
  }
}

void adam_step(Index n_weights, const SparseNetTraining& training, const AdamState& shared_state,
               const float* start, float* partials, float* __restrict weights) {
  for (Index edge = 0; edge < n_weights; ++edge) {
    weights[edge] = sum_lanes(load(partials + edge * kWidth));
    store(partials + edge * kWidth, V{});
  }
  const AdamState state = shared_state;
  const float* const scales = training.scales;
  const float penalty = 2 * training.penalty;
  for (Index edge = 0; edge < n_weights; ++edge) {
    const float slope = scales[edge] * weights[edge] + penalty * state.shifts[edge];
    const float mean = state.mean_decay * state.means[edge] + (1 - state.mean_decay) * slope;
    const float square = state.square_decay * state.squares[edge] + (1 - state.square_decay) * slope * slope;
    const float shift =
        state.shifts[edge] - state.step * mean / (__builtin_sqrtf(square * state.square_bias) + 1e-4f);
    state.means[edge] = mean;
    state.squares[edge] = square;
    state.shifts[edge] = shift;
    weights[edge] = start[edge] + scales[edge] * shift;
  }
}

}  // namespace regnet::REGNET_ISA
