// Passes over one tile of samples: a row of kNetTileVectors vectors for each input and unit, which fits in
// cache.
#pragma once

#include "dispatch.hpp"
#include "regnet/sparse_net.hpp"

namespace regnet {

inline constexpr int kNetTileVectors = 8;

// `backward_pass` takes the loss's slope at the output in the last row of `slopes` (a row for each unit, the
// others zero) and leaves all rows zero. It adds to `partials`, a vector for each weight, which `adam_step`
// sums, uses and clears.
struct AdamState {
  float *shifts, *means, *squares;
  float step, mean_decay, square_decay, square_bias;
};

// clang-format off
REGNET_FOR_EACH_ISA(
    Index net_lanes();
    void forward_pass(const SparseNet& net, const float* weights, const float* inputs, float* units);
    void backward_pass(const SparseNet& net, const float* weights, const float* inputs, const float* units,
                       float* slopes, float* partials);
    void adam_step(Index n_weights, const SparseNetTraining& training, const AdamState& state,
                   const float* start, float* partials, float* weights);)
// clang-format on

}  // namespace regnet
