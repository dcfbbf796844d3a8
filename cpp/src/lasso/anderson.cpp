#include "lasso/anderson.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace regnet::lasso {
namespace {

constexpr double kSetback = 16;
constexpr double kLongestLeap = 300;  // in residuals; a steady drift would ask for an endless one
constexpr double kDamping = 1e-9;     // keeps nearly parallel residuals apart

}  // namespace

Anderson::Anderson(Index length, const Loops& loops)
    : length_(length), loops_(loops), results_(kMemory * length), residuals_(kMemory * length) {}

void Anderson::advance(const double* result, const double* residual, double* x) {
  // A mixture that made things much worse has crossed a change of support, after which the past misleads.
  const double size = loops_.dot(residual, residual, length_);
  if (n_seen_ > 1 && size > kSetback * smallest_) forget();
  smallest_ = n_seen_ == 0 ? size : std::min(size, smallest_);
  const int slot = int(n_seen_ % kMemory), n = int(std::min<Index>(++n_seen_, kMemory));
  std::copy_n(result, length_, &results_[slot * length_]);
  std::copy_n(residual, length_, &residuals_[slot * length_]);
  const double* rows[kMemory];
  for (int i = 0; i < n; ++i) {
    overlaps_[i][slot] = overlaps_[slot][i] = loops_.dot(residual, &residuals_[i * length_], length_);
    rows[i] = &results_[i * length_];
  }
  Vector shares = mixture(n);
  for (double& share : shares) share = -share;
  shares[slot] += 1;
  std::fill_n(x, length_, 0.0);
  loops_.subtract_rows(rows, shares.data(), n, length_, x);  // the leap from the result
  const double trust = std::min(1.0, kLongestLeap * std::sqrt(size / loops_.dot(x, x, length_)));
  for (Index i = 0, length = length_; i < length; ++i) x[i] = result[i] + trust * x[i];
}

// The shares, adding up to 1, that give the shortest residual. They are proportional to inverse(overlaps) 1.
Anderson::Vector Anderson::mixture(int n) const {
  auto matrix = overlaps_;
  Vector shares{};
  for (int i = 0; i < n; ++i) {
    matrix[i][i] += kDamping * matrix[i][i] + 1e-280;
    shares[i] = 1;
  }
  for (int pivot = 0; pivot < n; ++pivot) {
    for (int row = 0; row < n; ++row) {
      const double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
      for (int column = pivot; column < n; ++column) matrix[row][column] -= factor * matrix[pivot][column];
      shares[row] -= factor * shares[pivot];
    }
  }
  for (int i = 0; i < n; ++i) shares[i] /= matrix[i][i];
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace regnet::lasso
