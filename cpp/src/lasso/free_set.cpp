#include "lasso/free_set.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace regnet::lasso {
namespace {

// A redundant coordinate gets this pivot. Its step then runs far along the null direction, until some member
// meets its bound and leaves, which makes the rest independent again.
constexpr double kSmallestPivot = 1e-13;

}  // namespace

void FreeSet::reserve(Index capacity) {
  const Index stride = capacity | kPadding;  // an odd number of cache lines spreads columns over the cache
  Buffer<double> larger(capacity * stride);
  for (Index k = 0; k < size(); ++k) std::copy_n(factor_column(k), size(), &larger[k * stride]);
  factor_ = std::move(larger);
  capacity_ = capacity;
  stride_ = stride;
  for (auto* vector : {&step_, &column_, &inner_, &outer_}) vector->resize(capacity);
}

void FreeSet::clear() {
  for (Index k = 0; k < size(); ++k) std::fill_n(&factor_[k * stride_], size(), 0.0);
  members_.clear();
  full_rows_ = 0;
}

double FreeSet::propose(Index coordinate, const double* x) {
  const Index state = coordinate / hessian_.stride, feature = coordinate % hessian_.stride;
  proposed_ = {coordinate, state, feature, 0, 0};
  const double* row = hessian_.row(state, feature);
  double dot = 0;
  for (Index i = 0; i < size(); ++i) {
    const Member& member = members_[i];
    double entry = row[member.feature] * (member.state == state);
    if (member.feature == feature) entry = -hessian_.ties->strength[state * hessian_.n_states + member.state];
    column_[i] = entry;
    dot += entry * x[member.coordinate];
  }
  return dot;
}

double FreeSet::add(double low, double high, double slope) {
  const Index n = size();
  if (n == capacity_) reserve(round_up(n + n / 2, kPadding));
  const double diagonal =
      std::max(hessian_.row(proposed_.state, proposed_.feature)[proposed_.feature], 1e-200);
  const double explained = hessian_.loops.project(factor(), column_.data(), inner_.data(), outer_.data());
  const double pivot = std::max(diagonal - explained, kSmallestPivot * diagonal);
  const double scale = 1 / std::sqrt(pivot), length = slope / pivot;
  outer_[n] = -1;
  double* added = &factor_[n * stride_];
  for (Index i = 0; i <= n; ++i) {
    added[i] = -scale * outer_[i];
    step_[i] = -length * outer_[i];
  }
  members_.push_back({proposed_.coordinate, proposed_.state, proposed_.feature, low, high});
  return pivot / diagonal;
}

void FreeSet::remove_last() {
  std::fill_n(&factor_[(size() - 1) * stride_], size(), 0.0);
  members_.pop_back();
}

// A reflection gathers the member's row of J in the last column. Without both, J serves the other members.
void FreeSet::remove(Index position) {
  const Index last = size() - 1;
  std::fill_n(column_.data(), size(), 0.0);
  column_[position] = 1;
  const double squares = hessian_.loops.project(factor(), column_.data(), inner_.data(), outer_.data());
  const double lost_step = step_[position] / squares;
  const double norm = std::copysign(std::sqrt(squares), inner_[last]);
  const double scale = 1 / (squares + norm * inner_[last]);
  double* last_column = &factor_[last * stride_];
  for (Index i = 0; i <= last; ++i) {
    step_[i] -= lost_step * outer_[i];
    outer_[i] = scale * (outer_[i] + norm * last_column[i]);
  }
  hessian_.loops.subtract_outer(factor(), outer_.data(), inner_.data());
  std::fill_n(last_column, size(), 0.0);
  for (Index k = 0; k < last; ++k) {
    double* column = &factor_[k * stride_];
    column[position] = column[last];
    column[last] = 0;
  }
  step_[position] = step_[last];
  members_[position] = members_[last];
  members_.pop_back();
  full_rows_ = last;
}

const std::vector<Index>& FreeSet::descend(double* x) {
  left_.clear();
  while (true) {
    double share = 1, end = 0;
    Index blocking = -1;
    for (Index i = 0; i < size(); ++i) {
      const Member& member = members_[i];
      const double from = x[member.coordinate], to = from + share * step_[i];
      if (!(to < member.low || to > member.high)) [[likely]]
        continue;
      end = to < member.low ? member.low : member.high;
      share = (end - from) / step_[i];
      blocking = i;
    }
    for (Index i = 0; i < size(); ++i) {
      const Member& member = members_[i];
      double& value = x[member.coordinate];
      value = std::min(std::max(value + share * step_[i], member.low), member.high);
      step_[i] *= 1 - share;
    }
    if (blocking < 0) return left_;
    left_.push_back(members_[blocking].coordinate);
    x[left_.back()] = end;
    remove(blocking);
  }
}

}  // namespace regnet::lasso
