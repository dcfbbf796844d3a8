#pragma once

#include <functional>
#include <span>
#include <vector>

#include "regnet/effects.hpp"
#include "regnet/team.hpp"

namespace regnet {

// Added to the denominators of the updates, as in the published method.
inline constexpr double kUpdateDelta = 1e-3;
// Entries that decay below this become zero, and stay zero.
inline constexpr double kSmallestFactor = 1e-30;

// A start on the way in, and its fit on the way out.
struct Factorization {
  Index n_modules = 0;
  std::vector<double> x;  // n_tfs x n_modules, row-major
  std::vector<double> a;  // n_groups x n_modules
  double loss = 0;        // the sum over groups k of |C[k] - x diag(a[k]) x'|^2
  Index n_iter = 0;
  bool converged = false;
};

struct FactorizeOptions {
  Index max_iter = 1000;
  double tol = 1e-6;                   // on the relative change of the loss; 0 runs max_iter steps
  std::function<void()> on_stop = {};  // called, on any thread, as each fit stops
};

// Runs cRegulon's multiplicative updates from each start. No fit depends on the others, or on the team.
// Throws std::invalid_argument for sizes that do not match, and std::range_error if float32 overflows.
void factorize(const PackedEffects& effects, std::span<Factorization> fits, const FactorizeOptions& options,
               Team& team);

}  // namespace regnet
