#include "lasso/hessian.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace regnet::lasso {

Ties::Ties(const LassoProblem& problem) : extra(problem.n_states) {
  const Index n = problem.n_states;
  strength.resize(n * n);
  shared = n > 2 ? std::numeric_limits<double>::infinity() : 0;
  for (Index pair = 0; pair < n * n; ++pair) {
    if (pair / n == pair % n) continue;
    strength[pair] = problem.lambda2 * problem.coupling[pair];
    shared = std::min(shared, strength[pair]);
  }
  for (Index pair = 0; pair < n * n; ++pair) {
    if (strength[pair] > shared) extra[pair / n].push_back({pair % n, strength[pair] - shared});
  }
}

bool Ties::any() const {
  return std::ranges::any_of(strength, [](double value) { return value > 0; });
}

void Ties::sum_states(const double* w, Index length, double* total) const {
  std::fill_n(total, length, 0.0);
  if (shared == 0) return;
  for (Index state = 0; state < n_states(); ++state) {
    for (Index i = 0; i < length; ++i) total[i] += w[state * length + i];
  }
}

void Ties::pull(Index state, const double* base, const double* w, const double* total, Index length,
                double* out) const {
  const double common = shared;
  if (common > 0) {
    for (Index i = 0; i < length; ++i) out[i] = base[i] + common * (total[i] - w[state * length + i]);
  } else if (out != base) {
    std::copy_n(base, length, out);
  }
  for (const auto [other, tie] : extra[state]) {
    for (Index i = 0; i < length; ++i) out[i] += tie * w[other * length + i];
  }
}

void Hessian::subtract_block_product(Index state, const double* x, double* out) const {
  constexpr Index kBatch = 64;
  const double* rows[kBatch];
  double factors[kBatch];
  for (Index feature = 0; feature < n_features;) {
    Index n_rows = 0;
    for (; feature < n_features && n_rows < kBatch; ++feature) {
      rows[n_rows] = row(state, feature);
      factors[n_rows] = x[feature];
      n_rows += x[feature] != 0;
    }
    loops.subtract_rows(rows, factors, n_rows, stride, out);
  }
}

void Hessian::subtract_product(const double* x, double* out, double* total) const {
  if (ties) ties->sum_states(x, stride, total);
  for (Index state = 0; state < n_states; ++state) {
    double* part = out + state * stride;
    if (ties) ties->pull(state, part, x, total, stride, part);
    subtract_block_product(state, x + state * stride, part);
  }
}

HessianStorage::HessianStorage(const LassoProblem& problem, Team& team) : ties_(problem) {
  const Index n_states = problem.n_states, n = problem.n_features, stride = round_up(n, kPadding);
  blocks_.resize(n_states * n * stride);
  view_ = {blocks_.data(), &ties_, n_states, n, stride, REGNET_DISPATCH(lasso_loops)()};
  for (Index state = 0; state < n_states; ++state) {
    team.checkpoint();
    const double* ties = &ties_.strength[state * n_states];
    const double shift = std::accumulate(ties, ties + n_states, problem.ridge);
    for (Index feature = 0; feature < n; ++feature) {
      double* row = &blocks_[(state * n + feature) * stride];
      std::copy_n(problem.gram + (state * n + feature) * n, n, row);
      row[feature] += shift;
    }
  }
}

}  // namespace regnet::lasso
