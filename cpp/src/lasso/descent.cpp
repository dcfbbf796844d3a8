#include "lasso/descent.hpp"

#include <algorithm>
#include <array>

#include "flush_denormals.hpp"
#include "lasso/rules.hpp"

namespace regnet::lasso {
namespace {

constexpr Index kWidth = kTileTargets;

// The Hessian's blocks, as scale * values.
struct FloatBlocks {
  double scale = 1e-300;
  Buffer<float> values;

  explicit FloatBlocks(const Hessian& hessian) : values(hessian.n_weights() * hessian.stride) {
    for (Index i = 0; i < hessian.n_weights(); ++i)
      scale = std::max(scale, hessian.row(0, i)[i % hessian.n_features]);
    for (Index i = 0; i < std::ssize(values); ++i) values[i] = float(hessian.blocks[i] / scale);
  }
};

// Up to kWidth targets, side by side in arrays of shape (states, features, kWidth).
class Tile {
 public:
  Tile(const Descent& descent, const FloatBlocks& blocks, std::span<const Index> targets)
      : descent_(descent),
        hessian_(descent.hessian),
        blocks_(blocks),
        targets_(targets),
        length_(hessian_.n_features * kWidth) {
    const LassoProblem& problem = descent.problem;
    for (auto* vector : {&cross_, &weights_, &change_, &anchor_gradient_})
      vector->resize(hessian_.n_states * length_);
    for (auto* vector : {&allowed_, &gradient_, &total_}) vector->resize(length_);
    for (auto* vector : {&moved_, &moved_product_}) vector->resize(length_);
    for (Index row = 0; row < hessian_.n_weights(); ++row) {
      for (Index lane = 0; lane < std::ssize(targets); ++lane) {
        const Index from = row * problem.n_targets + targets[lane];
        cross_[row * kWidth + lane] = problem.cross[from];
        weights_[row * kWidth + lane] = descent.solution.weights[from];
        if (row < hessian_.n_features)
          allowed_[row * kWidth + lane] = !problem.allowed || problem.allowed[from];
      }
    }
    ahead_ = weights_;
  }

  void sweep() {
    const FlushDenormals flush;
    std::array<double, kWidth> uphill{}, share;
    const double threshold = descent_.problem.lambda1 / 2;
    hessian_.ties->sum_states(ahead_.data(), length_, total_.data());
    for (Index state = 0; state < hessian_.n_states; ++state) {
      find_gradient_ahead(state);
      for (Index feature = 0; feature < hessian_.n_features; ++feature) {
        const double step = descent_.steps[state * hessian_.n_features + feature];
#ifndef __clang__
#pragma GCC ivdep
#endif
        for (Index lane = 0; lane < kWidth; ++lane) {
          const Index i = feature * kWidth + lane, at = state * length_ + i;
          const double from = ahead_[at];
          const double to = allowed_[i] * soft_threshold(from + step * gradient_[i], step * threshold);
          change_[at] = to - weights_[at];
          uphill[lane] += (from - to) * change_[at];
          total_[i] += to - from;
          weights_[at] = ahead_[at] = to;
        }
      }
    }
    for (Index lane = 0; lane < kWidth; ++lane) share[lane] = momentum_[lane].next(uphill[lane]);
    for (Index at = 0; at < std::ssize(ahead_); at += kWidth) {
      for (Index lane = 0; lane < kWidth; ++lane) ahead_[at + lane] += share[lane] * change_[at + lane];
    }
  }

  // Hands in each target as soon as it is done, so that it does not depend on its neighbours. Returns whether
  // none is left.
  bool hand_in(int n_sweeps) {
    const LassoProblem& problem = descent_.problem;
    const auto certificates = certify();
    bool all_done = true;
    for (Index lane = 0; lane < std::ssize(targets_); ++lane) {
      if (done_[lane]) continue;
      const Index target = targets_[lane];
      const double gap = certificates[lane].relative_gap(problem.energy[target], problem.lambda1 / 2);
      done_[lane] = !descent_.goes_on(gap, n_sweeps);
      all_done &= done_[lane];
      if (!done_[lane]) continue;
      descent_.solution.gap[target] = gap;
      for (Index row = 0; row < hessian_.n_weights(); ++row) {
        descent_.solution.weights[row * problem.n_targets + target] = weights_[row * kWidth + lane];
      }
    }
    return all_done;
  }

 private:
  // The block's product with `ahead` is that with the last certified weights, plus that with the way since.
  // Float32 is enough for the second, because the next certificate replaces it.
  void find_gradient_ahead(Index state) {
    const Index first = state * length_;
    for (Index i = 0; i < length_; ++i) moved_[i] = float(ahead_[first + i] - anchor_[first + i]);
    hessian_.loops.multiply_floats(&blocks_.values[state * hessian_.n_features * hessian_.stride],
                                   hessian_.n_features, hessian_.stride, moved_.data(),
                                   moved_product_.data());
    hessian_.ties->pull(state, &anchor_gradient_[first], ahead_.data(), total_.data(), length_,
                        gradient_.data());
    const double scale = blocks_.scale;
    for (Index i = 0; i < length_; ++i) gradient_[i] -= scale * moved_product_[i];
  }

  std::array<Certificate, kWidth> certify() {
    std::array<Certificate, kWidth> certificates;
    anchor_ = weights_;
    hessian_.ties->sum_states(weights_.data(), length_, total_.data());
    for (Index state = 0, at = 0; state < hessian_.n_states; ++state) {
      double* own = &anchor_gradient_[at];
      hessian_.loops.multiply(hessian_.row(state, 0), hessian_.n_features, hessian_.stride, &weights_[at],
                              own);
      for (Index i = 0; i < length_; ++i) own[i] = cross_[at + i] - own[i];
      hessian_.ties->pull(state, own, weights_.data(), total_.data(), length_, gradient_.data());
      for (Index i = 0; i < length_; ++i, ++at) {
        certificates[i % kWidth].add(weights_[at], cross_[at], gradient_[i], allowed_[i] != 0);
      }
    }
    return certificates;
  }

  const Descent& descent_;
  const Hessian& hessian_;
  const FloatBlocks& blocks_;
  std::span<const Index> targets_;
  Index length_;  // of one state's part
  Buffer<double> cross_, weights_, ahead_, change_, allowed_, gradient_, total_;
  Buffer<double> anchor_,
      anchor_gradient_;  // the weights last certified, and their gradient without the ties
  Buffer<float> moved_, moved_product_;
  std::array<Momentum, kWidth> momentum_{};
  std::array<bool, kWidth> done_{};
};

}  // namespace

void descend_on_cpu(const Descent& descent, Team& team) {
  const Index n_targets = std::ssize(descent.targets);
  const FloatBlocks blocks(descent.hessian);
  team.for_each(ceil_div(n_targets, kWidth), [&](Index task, int) {
    Tile tile(descent, blocks,
              {&descent.targets[task * kWidth], std::size_t(std::min(kWidth, n_targets - task * kWidth))});
    for (int n_sweeps = 0; !tile.hand_in(n_sweeps); n_sweeps += kSweepsPerCertificate) {
      for (int sweep = 0; sweep < kSweepsPerCertificate; ++sweep) {
        team.checkpoint();
        tile.sweep();
      }
    }
  });
}

}  // namespace regnet::lasso
