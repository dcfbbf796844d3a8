// The certificate of every lasso solver, and the descent's rules, on the CPU and on the GPU.
#pragma once

#include <cmath>

#ifdef __CUDACC__
#define REGNET_ON_BOTH_DEVICES __host__ __device__
#else
#define REGNET_ON_BOTH_DEVICES
#endif

namespace regnet::lasso {

// The sums over one target's weights w from which its duality gap follows. The gradient is g = c - H w.
struct Certificate {
  double cross_dot = 0, gradient_dot = 0, norm = 0, steepest = 0;

  REGNET_ON_BOTH_DEVICES void add(double w, double c, double g, bool allowed) {
    cross_dot += c * w;
    gradient_dot += g * w;
    norm += fabs(w);
    if (allowed && fabs(g) > steepest) steepest = fabs(g);
  }

  REGNET_ON_BOTH_DEVICES void merge(const Certificate& other) {
    cross_dot += other.cross_dot;
    gradient_dot += other.gradient_dot;
    norm += other.norm;
    if (other.steepest > steepest) steepest = other.steepest;
  }

  // The gap as a share of the objective, in a form where the energy does not cancel. `threshold` is half of
  // lambda1. NaN if the squared error is negative beyond rounding, which no real data allows.
  REGNET_ON_BOTH_DEVICES double relative_gap(double energy, double threshold) const {
    double error = energy - cross_dot - gradient_dot;
    if (!(error >= -1e-3 * energy)) return NAN;
    if (error < 0) error = 0;
    const double scale = steepest > threshold ? threshold / steepest : 1;
    const double gap = (1 - scale) * (1 - scale) * error + 2 * (threshold * norm - scale * gradient_dot);
    return gap > 0 ? gap / (error + 2 * threshold * norm) : 0;
  }
};

// Nesterov's momentum, begun anew whenever it has pointed uphill.
struct Momentum {
  int n_steps = 0;

  // `uphill` is (extrapolated - new) . (new - old). Returns the share of new - old to extrapolate next.
  REGNET_ON_BOTH_DEVICES double next(double uphill) {
    n_steps = uphill > 0 ? 0 : n_steps + 1;
    return n_steps / (n_steps + 3.0);
  }
};

REGNET_ON_BOTH_DEVICES inline double soft_threshold(double value, double threshold) {
  const double low = value > -threshold ? value : -threshold;
  return value - (low < threshold ? low : threshold);
}

inline constexpr int kSweepsPerCertificate = 10;

}  // namespace regnet::lasso
