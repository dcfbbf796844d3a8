// A feed-forward network with few connections, such as one gene's BioStreamNet. A network is small, so a call
// runs on one thread: callers spread networks over threads.
#pragma once

#include <cstdint>

#include "regnet/team.hpp"

namespace regnet {

// Values are numbered with the inputs first, then the units. Unit u is the weighted sum of the earlier values
// sources[offsets[u] .. offsets[u + 1]), but at least floors[u]. The last unit is the output.
struct SparseNet {
  Index n_inputs, n_units, n_weights;
  const Index* offsets;
  const std::int32_t* sources;
  const float* floors;
};

// Full-batch Adam on mean squared error + penalty * |z|^2, where weights = start + scales * z.
// The step size rises to `rate` over the first tenth of the steps, and then falls to zero.
struct SparseNetTraining {
  const float* scales;
  float penalty, rate;
  Index n_steps;
};

// `inputs` is n_inputs x n_samples, row-major. Both throw std::invalid_argument on a broken network.
void run_sparse_net(const SparseNet& net, const float* weights, const float* inputs, Index n_samples,
                    float* outputs);
// `weights` holds the start, and then the result.
void train_sparse_net(const SparseNet& net, const SparseNetTraining& training, const float* inputs,
                      const float* targets, Index n_samples, float* weights, Team& team);

}  // namespace regnet
