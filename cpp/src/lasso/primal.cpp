#include "lasso/primal.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace regnet::lasso {
namespace {

constexpr double kRedundantPivot = 1e-11;
constexpr double kKeptExcess = 0.2;     // of the best candidate's, that a later one must still have
constexpr Index kRoundsPerWeight = 50;  // only rounding could make the method cycle; this ends it
constexpr Index kLongRound = 1 << 16;   // multiplications that dwarf a look at the clock

}  // namespace

Primal::Primal(const Hessian& hessian, Team& team)
    : hessian_(hessian),
      team_(team),
      free_(hessian),
      cross_(hessian.length()),
      gradient_(hessian.length()),
      total_(hessian.stride),
      excess_(ceil_div(hessian.length(), kSection)),
      bound_(hessian.length()) {}

void Primal::start(Target& target, Index offset) {
  threshold_ = target.threshold;

  weights_ = &target.weights[offset];
  std::copy_n(&target.bound[offset], hessian_.length(), bound_.data());
  std::copy_n(&target.cross[offset], hessian_.length(), cross_.data());
  const double size =
      std::sqrt(hessian_.loops.dot(cross_.data(), cross_.data(), hessian_.length()) / hessian_.n_weights());
  slack_ = std::max(threshold_ * std::min(1e-8, target.tol / 100), 2e-15 * size);
  free_.clear();
  for (Index i = 0; i < hessian_.length(); ++i) {
    if (weights_[i] == 0) continue;
    free_.propose(i, weights_);
    if (admit(i, weights_[i], 0) > kRedundantPivot) continue;
    free_.remove_last();
    weights_[i] = 0;
    bound_[i] = threshold_;
  }
  update_gradient();
}

bool Primal::solve(const double* cross, Index max_support) {
  for (Index i = 0, n = hessian_.length(); i < n; ++i) gradient_[i] += cross[i] - cross_[i];
  std::copy_n(cross, hessian_.length(), cross_.data());
  double last_slope = kInfinity;
  for (Index round = 0; round < kRoundsPerWeight * hessian_.n_weights(); ++round) {
    if (support() > max_support) return false;
    // The members' slopes come from a new linear term or from rounding. What Newton's steps cannot remove is
    // the noise in the gradient, and a smaller excess means nothing.
    const double noise = largest_slope();
    if (noise > slack_ && noise < last_slope / 2) {
      last_slope = noise;
      free_.aim([&](const FreeSet::Member& member) { return slope(member); });
      descend();
    } else {
      last_slope = noise > slack_ ? 4 * noise : kInfinity;
      if (!admit_candidates(std::max(slack_, 2 * noise))) break;
    }
    update_gradient();
  }
  return true;
}

double Primal::slope(const FreeSet::Member& member) const {
  return gradient_[member.coordinate] - std::copysign(threshold_, member.low + member.high);
}

double Primal::largest_slope() const {
  double largest = 0;
  for (const auto& member : free_.members()) largest = std::max(largest, std::abs(slope(member)));
  return largest;
}

void Primal::update_gradient() {
  gradient_ = cross_;
  if (hessian_.ties) return hessian_.subtract_product(weights_, gradient_.data(), total_.data());
  rows_.resize(support());
  factors_.resize(support());
  for (Index i = 0; const auto& member : free_.members()) {
    rows_[i] = hessian_.row(0, member.feature);
    factors_[i++] = weights_[member.coordinate];
  }
  hessian_.loops.subtract_rows(rows_.data(), factors_.data(), support(), hessian_.stride, gradient_.data());
}

void Primal::list_candidates(double slack) {
  hessian_.loops.section_excess(gradient_.data(), bound_.data(), hessian_.length(), excess_.data());
  candidates_.clear();
  for (Index section = 0; section < std::ssize(excess_); ++section) {
    if (!(excess_[section] > slack)) continue;
    Index i = section * kSection;
    while (std::abs(gradient_[i]) - bound_[i] < excess_[section]) ++i;
    candidates_.emplace_back(excess_[section], i);
  }
  std::ranges::sort(candidates_, std::greater{});
}

// A full gradient costs far more than one entry of it, so each is used to admit several coordinates. One
// whose excess the earlier ones have largely explained would probably have to leave again, and waits.
bool Primal::admit_candidates(double slack) {
  list_candidates(slack);
  bool admitted = false;
  for (const auto& [excess, i] : candidates_) {
    const double gradient = cross_[i] - free_.propose(i, weights_);
    if (std::abs(gradient) - threshold_ < std::max(slack, candidates_[0].first * kKeptExcess)) continue;
    admit(i, gradient, gradient - std::copysign(threshold_, gradient));
    descend();
    admitted = true;
  }
  return admitted;
}

double Primal::admit(Index coordinate, double sign, double slope) {
  if (support() * (support() + hessian_.stride) > kLongRound) team_.checkpoint();
  bound_[coordinate] = kInfinity;
  return sign > 0 ? free_.add(0, kInfinity, slope) : free_.add(-kInfinity, 0, slope);
}

void Primal::descend() {
  for (const Index i : free_.descend(weights_)) bound_[i] = threshold_;
}

}  // namespace regnet::lasso
