#include "regnet/sparse_net.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "flush_denormals.hpp"
#include "passes.hpp"
#include "regnet/buffer.hpp"

namespace regnet {
namespace {

constexpr double kMeanDecay = 0.9, kSquareDecay = 0.999;

void check(const SparseNet& net) {
  bool sound = net.n_units > 0 && net.offsets[0] == 0 && net.offsets[net.n_units] == net.n_weights &&
               std::is_sorted(net.offsets, net.offsets + net.n_units + 1);
  for (Index unit = 0; sound && unit < net.n_units; ++unit) {
    sound = std::all_of(net.sources + net.offsets[unit], net.sources + net.offsets[unit + 1],
                        [&](Index source) { return 0 <= source && source < net.n_inputs + unit; });
  }
  if (!sound)
    throw std::invalid_argument("Each unit of the network must read only inputs and earlier units.");
}

// The inputs, cut into tiles of samples and padded with zeros, and room for one tile's units.
class Tiles {
 public:
  Tiles(const SparseNet& net, const float* inputs, Index n_samples)
      : net_(net),
        n_samples_(n_samples),
        inputs_(net.n_inputs * round_up(n_samples, width)),
        units_(net.n_units * width) {
    for (Index first = 0; first < n_samples; first += width) {
      for (Index input = 0; input < net.n_inputs; ++input) {
        std::copy_n(inputs + input * n_samples + first, count(first), inputs_at(first) + input * width);
      }
    }
  }

  Index count(Index first) const { return std::min(width, n_samples_ - first); }

  // Returns the outputs of the tile that starts at sample `first`.
  const float* forward(Index first, const float* weights) {
    REGNET_DISPATCH(forward_pass)(net_, weights, inputs_at(first), units_.data());
    return &units_[units_.size() - width];
  }

  void backward(Index first, const float* weights, float* slopes, float* partials) {
    REGNET_DISPATCH(backward_pass)(net_, weights, inputs_at(first), units_.data(), slopes, partials);
  }

  const Index lanes = REGNET_DISPATCH(net_lanes)(), width = kNetTileVectors * lanes;

 private:
  float* inputs_at(Index first) { return inputs_.data() + first * net_.n_inputs; }

  const SparseNet net_;
  const Index n_samples_;
  Buffer<float> inputs_, units_;
};

double schedule(Index step, Index n_steps) {
  const double done = (step + 0.5) / n_steps;
  return std::min(done / 0.1, (1 - done) / 0.9);
}

}  // namespace

void run_sparse_net(const SparseNet& net, const float* weights, const float* inputs, Index n_samples,
                    float* outputs) {
  check(net);
  Tiles tiles(net, inputs, n_samples);
  for (Index first = 0; first < n_samples; first += tiles.width) {
    std::copy_n(tiles.forward(first, weights), tiles.count(first), outputs + first);
  }
}

void train_sparse_net(const SparseNet& net, const SparseNetTraining& training, const float* inputs,
                      const float* targets, Index n_samples, float* weights, Team& team) {
  check(net);
  const FlushDenormals flush;
  Tiles tiles(net, inputs, n_samples);
  const Buffer<float> start(weights, weights + net.n_weights);
  Buffer<float> slopes(net.n_units * tiles.width), partials(net.n_weights * tiles.lanes);
  Buffer<float> shifts(net.n_weights), means(net.n_weights), squares(net.n_weights);
  float* const output_slopes = &slopes[slopes.size() - tiles.width];

  for (Index step = 0; step < training.n_steps; ++step) {
    team.checkpoint();
    for (Index first = 0; first < n_samples; first += tiles.width) {
      const float* outputs = tiles.forward(first, weights);
      for (Index i = 0, count = tiles.count(first); i < count; ++i) {
        output_slopes[i] = (outputs[i] - targets[first + i]) * (2.0f / n_samples);
      }
      tiles.backward(first, weights, slopes.data(), partials.data());
    }
    const double rate = training.rate * schedule(step, training.n_steps);
    const AdamState state{shifts.data(),
                          means.data(),
                          squares.data(),
                          static_cast<float>(rate / (1 - std::pow(kMeanDecay, step + 1))),
                          kMeanDecay,
                          kSquareDecay,
                          static_cast<float>(1 / (1 - std::pow(kSquareDecay, step + 1)))};
    REGNET_DISPATCH(adam_step)(net.n_weights, training, state, start.data(), partials.data(), weights);
  }
}

}  // namespace regnet
