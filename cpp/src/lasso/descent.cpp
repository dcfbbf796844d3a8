#include "lasso/descent.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "lasso/rules.hpp"

namespace regnet::lasso {
namespace {

constexpr int kPowerSteps = 50;
constexpr double kEigenvalueMargin = 1.1;  // the power method approaches from below
constexpr Index kWidth = kTileTargets;

// The largest eigenvalue of diag(scale) * block * diag(scale).
double largest_eigenvalue(const Hessian& block, const std::vector<double>& scale) {
  std::minstd_rand random;
  Buffer<double> vector(block.stride), product(block.stride);
  for (Index i = 0; i < block.n_features; ++i)
    product[i] = scale[i] > 0 ? (random() / 1e9 - 1) / scale[i] : 0;
  double norm = 1;
  for (int step = 0; step < kPowerSteps && norm > 0; ++step) {
    for (Index i = 0; i < block.n_features; ++i) vector[i] = product[i] * scale[i] * scale[i] / norm;
    std::ranges::fill(product, 0.0);
    block.subtract_block_product(0, vector.data(), product.data());
    double squares = 0;
    for (Index i = 0; i < block.n_features; ++i) squares += std::pow(product[i] * scale[i], 2);
    norm = std::sqrt(squares);
  }
  return std::max(norm, 1.0);
}

// Up to kWidth targets, side by side in arrays of shape (states, features, kWidth).
class Tile {
 public:
  Tile(const Descent& descent, std::span<const Index> targets)
      : descent_(descent),
        hessian_(descent.hessian),
        targets_(targets),
        length_(hessian_.n_features * kWidth) {
    const LassoProblem& problem = descent.problem;
    for (auto* vector : {&cross_, &weights_, &change_}) vector->resize(hessian_.n_states * length_);
    for (auto* vector : {&allowed_, &gradient_, &total_}) vector->resize(length_);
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
    std::array<double, kWidth> uphill{}, share;
    const double threshold = descent_.problem.lambda1 / 2;
    hessian_.ties->sum_states(ahead_.data(), length_, total_.data());
    for (Index state = 0; state < hessian_.n_states; ++state) {
      find_gradient(state, ahead_);
      for (Index feature = 0; feature < hessian_.n_features; ++feature) {
        const double step = descent_.steps[state * hessian_.n_features + feature];
#pragma GCC ivdep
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
  void find_gradient(Index state, const Buffer<double>& at) {
    hessian_.ties->pull(state, &cross_[state * length_], at.data(), total_.data(), length_, gradient_.data());
    hessian_.loops.subtract_product(hessian_.row(state, 0), hessian_.n_features, hessian_.stride,
                                    &at[state * length_], gradient_.data());
  }

  std::array<Certificate, kWidth> certify() {
    std::array<Certificate, kWidth> certificates;
    hessian_.ties->sum_states(weights_.data(), length_, total_.data());
    for (Index state = 0, at = 0; state < hessian_.n_states; ++state) {
      find_gradient(state, weights_);
      for (Index i = 0; i < length_; ++i, ++at) {
        certificates[i % kWidth].add(weights_[at], cross_[at], gradient_[i], allowed_[i] != 0);
      }
    }
    return certificates;
  }

  const Descent& descent_;
  const Hessian& hessian_;
  std::span<const Index> targets_;
  Index length_;  // of one state's part
  Buffer<double> cross_, weights_, ahead_, change_, allowed_, gradient_, total_;
  std::array<Momentum, kWidth> momentum_{};
  std::array<bool, kWidth> done_{};
};

}  // namespace

std::vector<double> step_sizes(const Hessian& hessian, Team& team) {
  std::vector<double> steps(hessian.n_weights());
  team.for_each(hessian.n_states, [&](Index state, int) {
    std::vector<double> scale(hessian.n_features);
    for (Index i = 0; i < hessian.n_features; ++i) {
      const double diagonal = hessian.row(state, i)[i];
      scale[i] = diagonal > 0 ? 1 / std::sqrt(diagonal) : 0;
    }
    const double eigenvalue = kEigenvalueMargin * largest_eigenvalue(hessian.block(state), scale);
    for (Index i = 0; i < hessian.n_features; ++i) {
      // Without curvature any step is safe, and a long one takes the weight straight to zero.
      steps[state * hessian.n_features + i] = scale[i] > 0 ? scale[i] * scale[i] / eigenvalue : 1e100;
    }
  });
  return steps;
}

void descend_on_cpu(const Descent& descent, Team& team) {
  const Index n_targets = std::ssize(descent.targets);
  team.for_each(ceil_div(n_targets, kWidth), [&](Index task, int) {
    Tile tile(descent,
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
