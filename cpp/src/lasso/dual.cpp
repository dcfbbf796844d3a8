#include "lasso/dual.hpp"

#include <algorithm>
#include <cmath>

namespace regnet::lasso {
namespace {

constexpr Index kLargestInverse = 1024;
constexpr double kSmallestPivot = 1e-9;
constexpr double kMostWrongSigns = 0.4;  // as a share of the weights: with more, the primal method is quicker
constexpr Index kStepsPerWeight = 10;
constexpr int kCorrections = 3;

}  // namespace

const Hessian* LazyInverse::get() {
  if (hessian_.length() <= kLargestInverse) std::call_once(once_, [&] { invert(); });
  return inverse_ ? &*inverse_ : nullptr;
}

void LazyInverse::invert() {
  const Index length = hessian_.length(), n = hessian_.n_weights();
  const Buffer<double> zeros(length);
  FreeSet all(hessian_);
  for (Index i = 0; i < length; ++i) {
    if (i % hessian_.stride >= hessian_.n_features) continue;
    all.propose(i, zeros.data());
    if (!(all.add(0, 0, 0) > kSmallestPivot)) return;
  }
  std::vector<const double*> columns(n);
  for (Index k = 0; k < n; ++k) columns[k] = all.factor_column(k);
  values_.resize(length * length);
  Buffer<double> factors(n), row(round_up(n, kPadding));
  for (Index i = 0; i < n; ++i) {  // J is upper triangular, so this part of J J' needs the columns from i on
    for (Index k = i; k < n; ++k) factors[k] = -columns[k][i];
    std::ranges::fill(row, 0.0);
    hessian_.loops.subtract_rows(&columns[i], &factors[i], n - i, round_up(i + 1, kPadding), row.data());
    for (Index k = 0; k <= i; ++k) {
      const Index a = all.members()[i].coordinate, b = all.members()[k].coordinate;
      values_[a * length + b] = values_[b * length + a] = row[k];
    }
  }
  inverse_ = Hessian{values_.data(), nullptr, 1, length, length, hessian_.loops};
}

Dual::Dual(const Hessian& hessian, const Hessian& inverse, Team& team)
    : hessian_(hessian), inverse_(inverse), team_(team), free_(inverse) {
  for (auto* vector : {&dual_, &weights_, &change_, &applied_, &scale_}) vector->resize(inverse.length());
}

bool Dual::solve(Target& target) {
  if (!start(target)) return false;
  Index steps_left = kStepsPerWeight * hessian_.n_weights();
  for (int round = 0; round < kCorrections; ++round) {
    free_.aim([&](const FreeSet::Member& member) { return weights_[member.coordinate]; });
    descend();
    for (Index i; (i = most_wrong_sign()) >= 0 && steps_left-- > 0;) {
      admit(i, threshold_, weights_[i]);
      descend();
    }
    for (const auto& member : free_.members()) weights_[member.coordinate] = 0;
    target.weights = weights_;
    if (!(target.certify(hessian_) > target.tol)) break;
    correct(target.gradient.data());
  }
  return true;
}

// Starts with each dual value at the bound that the sign of the least-squares weight suggests.
bool Dual::start(const Target& target) {
  threshold_ = target.threshold;
  std::ranges::fill(weights_, 0.0);
  std::ranges::fill(dual_, 0.0);
  correct(target.cross.data());
  for (Index i = 0; i < inverse_.length(); ++i) {
    const bool allowed = target.bound[i] < kInfinity;
    scale_[i] = allowed ? 1 / std::sqrt(inverse_.row(0, i)[i]) : 0;
    dual_[i] = applied_[i] = allowed ? std::copysign(threshold_, weights_[i]) : 0;
  }
  inverse_.subtract_block_product(0, dual_.data(), weights_.data());
  Index n_right = 0;
  for (Index i = 0; i < inverse_.length(); ++i) n_right += weights_[i] * dual_[i] > 0;
  if (n_right < (1 - kMostWrongSigns) * hessian_.n_weights()) return false;
  free_.clear();
  for (Index i = 0; i < inverse_.length(); ++i) {
    if (scale_[i] == 0 && i % hessian_.stride < hessian_.n_features) admit(i, kInfinity, 0);
  }
  return true;
}

Index Dual::most_wrong_sign() const {
  Index worst = -1;
  double lowest = 0;
  for (Index i = 0; i < inverse_.length(); ++i) {
    const double agreement = weights_[i] * dual_[i] * scale_[i];
    if (agreement < lowest) [[unlikely]] {
      lowest = agreement;
      worst = i;
    }
  }
  return worst;
}

void Dual::admit(Index coordinate, double bound, double slope) {
  team_.checkpoint();
  scale_[coordinate] = 0;
  free_.propose(coordinate, dual_.data());
  free_.add(-bound, bound, slope);
}

void Dual::descend() {
  for (const Index i : free_.descend(dual_.data())) scale_[i] = 1 / std::sqrt(inverse_.row(0, i)[i]);
  for (Index i = 0; i < inverse_.length(); ++i) change_[i] = dual_[i] - applied_[i];
  applied_ = dual_;
  inverse_.subtract_block_product(0, change_.data(), weights_.data());
}

// Moves the weights, whose gradient this is, to where it equals the dual values.
void Dual::correct(const double* gradient) {
  for (Index i = 0; i < inverse_.length(); ++i) change_[i] = dual_[i] - gradient[i];
  inverse_.subtract_block_product(0, change_.data(), weights_.data());
}

}  // namespace regnet::lasso
