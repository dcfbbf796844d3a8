#include <algorithm>
#include <cmath>
#include <random>

#include "lasso/descent.hpp"

namespace regnet::lasso {
namespace {

constexpr int kPowerSteps = 50;
constexpr double kEigenvalueMargin = 1.1;  // the power method approaches from below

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

}  // namespace regnet::lasso
