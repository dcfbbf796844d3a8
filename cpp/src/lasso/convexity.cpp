#include "lasso/convexity.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "lasso/loops.hpp"
#include "regnet/buffer.hpp"

namespace regnet::lasso {
namespace {

constexpr double kRounding = 1e-5;  // as a share of the largest diagonal entry

bool is_symmetric(const double* gram, Index n, double slack) {
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      if (std::abs(gram[i * n + j] - gram[j * n + i]) > slack) return false;
    }
  }
  return true;
}

// Gaussian elimination on gram + shift I, which meets only positive pivots if that is positive definite.
bool is_definite(const double* gram, Index n, double shift, Team& team) {
  const Loops loops = REGNET_DISPATCH(lasso_loops)();
  const Index stride = round_up(n, kPadding);
  Buffer<double> upper(n * stride), factors(n);
  std::vector<const double*> rows(n);
  for (Index i = 0; i < n; ++i) {
    if (i % 64 == 63) team.checkpoint();
    const Index first = i / kPadding * kPadding;
    double* row = &upper[i * stride];
    std::copy(gram + i * n + first, gram + (i + 1) * n, row + first);
    row[i] += shift;
    for (Index k = 0; k < i; ++k) {
      rows[k] = &upper[k * stride + first];
      factors[k] = upper[k * stride + i] / upper[k * stride + k];
    }
    loops.subtract_rows(rows.data(), factors.data(), i, stride - first, row + first);
    if (!(row[i] > 0)) return false;
  }
  return true;
}

// What the matrix should be and is not, or null.
const char* defect(const double* gram, Index n, Team& team) {
  double slack = 1e-300;
  for (Index i = 0; i < n; ++i) slack = std::max(slack, kRounding * gram[i * n + i]);
  if (!is_symmetric(gram, n, slack)) return "symmetric";
  return is_definite(gram, n, slack, team) ? nullptr : "positive semi-definite";
}

}  // namespace

void require_convex(const LassoProblem& problem, Team& team) {
  const Index n = problem.n_features, n_tasks = n < 128 ? 1 : problem.n_states;
  std::vector<const char*> defects(problem.n_states);
  team.for_each(n_tasks, [&](Index task, int) {
    for (Index state = task; state < problem.n_states; state += n_tasks) {
      defects[state] = defect(problem.gram + state * n * n, n, team);
    }
  });
  for (Index state = 0; state < problem.n_states; ++state) {
    if (!defects[state]) continue;
    throw std::invalid_argument("gram[" + std::to_string(state) + "] must be " + defects[state] +
                                ": pass X.T @ X / n.");
  }
}

}  // namespace regnet::lasso
