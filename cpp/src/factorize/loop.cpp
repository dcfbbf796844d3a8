#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "regnet/factorize_loop.hpp"

namespace regnet {
namespace {

// The loss is not monotone, and at each turning point it changes little for a step or two.
constexpr int kCalmSteps = 5;
// The loss is a difference of terms as large as the energy, so its rounding error does not shrink with it.
// For a near-perfect fit, changes are measured against this share of the energy.
constexpr double kSmallestLossShare = 0.1;

}  // namespace

void check_starts(const PackedEffects& effects, std::span<const Factorization> fits) {
  for (const auto& fit : fits) {
    if (fit.n_modules < 1 || std::ssize(fit.x) != effects.n_tfs * fit.n_modules ||
        std::ssize(fit.a) != effects.n_groups() * fit.n_modules) {
      throw std::invalid_argument("x must be n_tfs x n_modules, and a must be n_groups x n_modules");
    }
  }
}

std::vector<std::span<Factorization>> split_into_batches(std::span<Factorization> fits,
                                                         Index enough_columns) {
  std::vector<std::span<Factorization>> batches;
  while (!fits.empty()) {
    std::size_t n = 0;
    for (Index n_columns = 0; n < fits.size() && n_columns < enough_columns;)
      n_columns += fits[n++].n_modules;
    batches.push_back(fits.first(n));
    fits = fits.subspan(n);
  }
  return batches;
}

void iterate(FactorizeBatch& batch, double energy, std::span<Factorization> fits,
             const FactorizeOptions& options, Team& team) {
  std::vector<int> running(fits.size()), calm_steps(fits.size());
  std::vector<double> losses(fits.size());
  std::iota(running.begin(), running.end(), 0);
  for (Index step = 0; !running.empty(); ++step) {
    team.checkpoint();
    batch.evaluate(running, losses);
    std::erase_if(running, [&](int f) {
      if (!std::isfinite(losses[f])) {
        throw std::range_error("The factorisation overflowed float32. Scale the effects and x0 to about 1.");
      }
      Factorization& fit = fits[f];
      const double loss = std::max(0.0, energy + losses[f]);
      const double allowed = options.tol * std::max(loss, kSmallestLossShare * energy);
      const bool calm = step > 0 && options.tol > 0 && std::abs(loss - fit.loss) <= allowed;
      calm_steps[f] = calm ? calm_steps[f] + 1 : 0;
      fit.loss = loss;
      fit.n_iter = step;
      fit.converged = calm_steps[f] == kCalmSteps;
      const bool stops = fit.converged || step >= options.max_iter;
      if (stops && options.on_stop) options.on_stop();
      return stops;
    });
    if (!running.empty()) batch.advance(running);
  }
  batch.read(fits);
}

}  // namespace regnet
