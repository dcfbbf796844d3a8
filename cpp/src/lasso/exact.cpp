#include "lasso/exact.hpp"

#include <algorithm>
#include <cmath>

namespace regnet::lasso {
namespace {

constexpr Index kLargestJointSupport = 4096;  // its factor takes 134 MB
constexpr int kMaxSweeps = 20'000;
constexpr double kFastestProgress = 30;  // that a sweep is likely to make; the gap is not looked at sooner
constexpr int kAttempts = 3;

// Whether one factor for all states costs no more than the sweeps so far have. Changing over then wastes at
// most half of the time, whichever way would have been the better.
bool joint_factor_is_due(const Hessian& hessian, Index support, int n_sweeps) {
  const double sweep = support * (hessian.stride + 2.0 * support / hessian.n_states) + 40 * hessian.length();
  return support <= kLargestJointSupport && n_sweeps * sweep >= 0.5 * support * support * support;
}

}  // namespace

ExactSolver::ExactSolver(const Hessian& hessian, LazyInverse& inverse, Index max_support, Team& team)
    : hessian_(hessian),
      inverse_(inverse),
      max_support_(max_support),
      team_(team),
      joint_(hessian, team),
      anderson_(hessian.length(), hessian.loops) {
  if (hessian.n_states == 1 || (hessian.n_states == 2 && hessian.ties->any())) return;
  states_.reserve(hessian.n_states);
  for (Index state = 0; state < hessian.n_states; ++state) states_.emplace_back(hessian.block(state), team);
  for (auto* vector : {&ahead_, &residual_, &linear_}) vector->resize(hessian.length());
  total_.resize(hessian.stride);
}

double ExactSolver::solve(Target& target) {
  const Index support = hessian_.length() - std::ranges::count(target.weights, 0.0);
  const bool dense = support > hessian_.n_weights() / 2;
  if (dense && try_dual(target)) return solve_jointly(target, true);
  return states_.empty() ? solve_jointly(target, dense) : solve_by_states(target, dense);
}

bool ExactSolver::try_dual(Target& target) {
  if (const Hessian* inverse = inverse_.get(); inverse && !dual_) dual_.emplace(hessian_, *inverse, team_);
  return dual_ && dual_->solve(target);
}

double ExactSolver::solve_jointly(Target& target, bool dual_tried) {
  double gap = dual_tried ? target.certify(hessian_) : kInfinity;
  for (int attempt = 0; attempt < kAttempts && !(gap <= target.tol); ++attempt) {
    // A new factor sheds the rounding of the old one. The last attempt also sheds a start that went astray.
    if (attempt == kAttempts - 1 || std::isnan(gap)) std::ranges::fill(target.weights, 0.0);
    joint_.start(target, 0);
    const bool grows = !dual_tried && !joint_.solve(target.cross.data(), hessian_.n_weights() / 4);
    dual_tried = true;
    const bool gave_up =
        !(grows && try_dual(target)) && !joint_.solve(target.cross.data(), max_support_ * hessian_.n_states);
    gap = target.certify(hessian_);
    if (gave_up) break;
  }
  return gap;
}

// A factor for each state is n_states^2 times cheaper than one for all. The states are solved in turn, each
// exactly and given the others. Should that be slow to converge, one factor finishes the work.
double ExactSolver::solve_by_states(Target& target, bool dual_tried) {
  for (Index state = 0; state < hessian_.n_states; ++state) {
    states_[state].start(target, state * hessian_.stride);
  }
  const bool grows = !dual_tried && !states_[0].solve(target.cross.data(), hessian_.n_features / 4);
  if (grows && try_dual(target)) return solve_jointly(target, true);
  ahead_ = target.weights;
  anderson_.forget();
  for (int sweep = 1, next_estimate = 1;; ++sweep) {
    team_.checkpoint();
    if (!sweep_states(target) || sweep == kMaxSweeps) return target.certify(hessian_);
    if (sweep == next_estimate) {
      const double excess = estimate_gap(target) / (0.9 * target.tol);
      if (!(excess > 1)) break;
      next_estimate += 1 + int(std::log(std::min(excess, 1e14)) / std::log(kFastestProgress));
    }
    Index support = 0;
    for (const Primal& state : states_) support += state.support();
    if (joint_factor_is_due(hessian_, support, sweep)) break;

    anderson_.advance(target.weights.data(), residual_.data(), ahead_.data());
  }
  return solve_jointly(target, true);
}

// Returns false if a state's support has grown too large.
bool ExactSolver::sweep_states(Target& target) {
  const Index stride = hessian_.stride;
  hessian_.ties->sum_states(ahead_.data(), stride, total_.data());
  for (Index state = 0, at = 0; state < hessian_.n_states; ++state, at += stride) {
    hessian_.ties->pull(state, &target.cross[at], ahead_.data(), total_.data(), stride, &linear_[at]);
    if (!states_[state].solve(&linear_[at], max_support_)) return false;
    for (Index i = 0; i < stride; ++i)
      total_[i] += residual_[at + i] = target.weights[at + i] - ahead_[at + i];
    std::copy_n(&target.weights[at], stride, &ahead_[at]);
  }
  return true;
}

// Each state's own gradient lacks only what the other states have changed since it was solved.
double ExactSolver::estimate_gap(Target& target) {
  const Index stride = hessian_.stride;

  for (Index state = 0, at = 0; state < hessian_.n_states; ++state, at += stride) {
    double* gradient = &target.gradient[at];
    hessian_.ties->pull(state, &target.cross[at], target.weights.data(), total_.data(), stride, gradient);
    const double* own = states_[state].gradient();
    for (Index i = 0; i < stride; ++i) gradient[i] += own[i] - linear_[at + i];
  }
  return target.gap();
}

}  // namespace regnet::lasso
