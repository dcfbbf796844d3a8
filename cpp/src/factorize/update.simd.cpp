// The loss and the multiplicative updates of one fit, given its products with the effects.
#include "factorize/kernels.hpp"
#include "regnet/factorize.hpp"
#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

constexpr int kWidth = kLanes<float>, kParts = kPanelRows / kWidth;
constexpr float kDelta = kUpdateDelta, kSmallest = kSmallestFactor;

double dot(const float* a, const float* b, Index n) {
  Vec<float> sums[kParts] = {};
  for (Index i = 0; i < n; i += kPanelRows) {
    for (int part = 0; part < kParts; ++part)
      sums[part] += load(a + i + part * kWidth) * load(b + i + part * kWidth);
  }
  double total = 0;
  for (int lane = 0; lane < kPanelRows; ++lane) total += sums[lane / kWidth][lane % kWidth];
  return total;
}

void add_scaled(const double* from, double weight, Index n, double* to) {
  for (Index i = 0; i < n; ++i) to[i] += weight * from[i];
}

// Writes x * numerator / (delta + x (S * a'a)) over the numerator.
void scale_by_ratio(const FitView& fit) {
  const Index n = fit.n_modules;
  for (Index l = 0; l < n; ++l) {
    double* coupling = fit.scratch;
    for (Index m = 0; m < n; ++m) coupling[m] = 0;
    for (Index k = 0; k < fit.n_groups; ++k) add_scaled(fit.a + k * n, fit.a[k * n + l], n, coupling);
    for (Index m = 0; m < n; ++m) coupling[m] *= fit.overlap[l * n + m];
    for (Index i = 0; i < fit.stride; i += kPanelRows) {
      Vec<float> denominators[kParts] = {};
      for (Index m = 0; m < n; ++m) {
        for (int part = 0; part < kParts; ++part) {
          denominators[part] +=
              static_cast<float>(coupling[m]) * load(fit.x + m * fit.stride + i + part * kWidth);
        }
      }
      for (int part = 0; part < kParts; ++part) {
        const Index at = l * fit.stride + i + part * kWidth;
        store(fit.numerator + at,
              load(fit.x + at) * load(fit.numerator + at) / (kDelta + denominators[part]));
      }
    }
  }
}

// In double, because the squares of a faint column would vanish in float32.
double column_norm(const float* column, Index n) {
  double sums[kPanelRows] = {}, total = 0;
  for (Index i = 0; i < n; i += kPanelRows) {
#pragma GCC unroll 1
    for (int r = 0; r < kPanelRows; ++r) sums[r] += double{column[i + r]} * column[i + r];
  }
  for (const double sum : sums) total += sum;
  return __builtin_sqrt(total);
}

// Scales the columns to unit length, then divides each row by its sum plus delta.
void normalise_x(const FitView& fit) {
  for (Index l = 0; l < fit.n_modules; ++l) {
    const float* column = fit.numerator + l * fit.stride;
    const double norm = column_norm(column, fit.stride);
    const float scale = norm < kSmallestFactor ? 0 : static_cast<float>(1 / norm);
    for (Index i = 0; i < fit.stride; i += kWidth)
      store(fit.x + l * fit.stride + i, load(column + i) * scale);
  }
  for (float* rows = fit.x; rows < fit.x + fit.stride; rows += kWidth) {
    Vec<float> sums = splat(kDelta);
    for (Index l = 0; l < fit.n_modules; ++l) sums += load(rows + l * fit.stride);
    for (Index l = 0; l < fit.n_modules; ++l) {
      const Vec<float> share = load(rows + l * fit.stride) / sums;
      store(rows + l * fit.stride, share < kSmallest ? Vec<float>{} : share);
    }
  }
}

void update_a(const FitView& fit) {
  for (Index row = 0; row < fit.n_groups * fit.n_modules; row += fit.n_modules) {
    double sum = 0;
    for (Index at = row; at < row + fit.n_modules; ++at) {
      sum += fit.a[at] *= fit.quadratic[at] / (kUpdateDelta + fit.a_denominator[at]);
    }
    for (Index at = row; at < row + fit.n_modules; ++at) {
      fit.a[at] = fit.a[at] <= kSmallestFactor * sum ? 0 : fit.a[at] / sum;
    }
  }
}

}  // namespace

double fit_loss(const FitView& fit) {
  const Index n = fit.n_modules;
  double* squares = fit.scratch;
  for (Index l = 0; l < n; ++l) {
    for (Index m = 0; m <= l; ++m) {
      const double overlap = dot(fit.x + l * fit.stride, fit.x + m * fit.stride, fit.stride);
      fit.overlap[l * n + m] = fit.overlap[m * n + l] = overlap;
      squares[l * n + m] = squares[m * n + l] = overlap * overlap;
    }
  }
  double loss = 0;
  for (Index row = 0; row < fit.n_groups * n; row += n) {
    double* denominator = fit.a_denominator + row;
    for (Index l = 0; l < n; ++l) denominator[l] = 0;
    for (Index m = 0; m < n; ++m) add_scaled(squares + m * n, fit.a[row + m], n, denominator);
    for (Index l = 0; l < n; ++l) loss += fit.a[row + l] * (denominator[l] - 2 * fit.quadratic[row + l]);
  }
  return loss;
}

void update_fit(const FitView& fit) {
  scale_by_ratio(fit);
  normalise_x(fit);
  update_a(fit);
}

}  // namespace regnet::REGNET_ISA
