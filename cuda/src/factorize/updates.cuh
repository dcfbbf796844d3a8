// The losses and the multiplicative updates. One block takes a column, or a fit, with sums in a fixed order.
#pragma once

#include "factorize/products.cuh"
#include "regnet/factorize.hpp"

namespace regnet::cuda {
namespace {

constexpr int kUpdateThreads = 128, kUpdateWarps = kUpdateThreads / kWarp;
constexpr float kDelta = kUpdateDelta, kSmallest = kSmallestFactor;

struct FitLayout {
  int first_column, n_modules;
  Index first_square;  // where its n_modules x n_modules matrices start
};

struct Updates {
  int n_tfs, n_groups;
  Factors factors;
  const FitLayout* fits;
  const int* fit_of_column;
  const int *running_columns, *running_fits;
  double* overlap;        // S = x'x
  float* coupling;        // S * a'a
  double* a_denominator;  // a (S * S), laid out like a
  double* column_losses;  // by running column
};

// Every thread gets the sum. Call it once in a kernel.
__device__ double block_sum(double value) {
  __shared__ double parts[kUpdateWarps];
  value = warp_sum(value);
  if (threadIdx.x % kWarp == 0) parts[threadIdx.x / kWarp] = value;
  __syncthreads();
  double total = 0;
  for (const double part : parts) total += part;
  return total;
}

// One block for each running column: its rows of S and of the coupling, and its part of the loss.
__global__ void __launch_bounds__(kUpdateThreads) column_losses(Updates u) {
  const Index column = u.running_columns[blockIdx.x];
  const FitLayout fit = u.fits[u.fit_of_column[column]];
  const Index row = fit.first_square + (column - fit.first_column) * fit.n_modules;
  const float *x = u.factors.x + column * u.n_tfs, *fit_x = u.factors.x + Index{fit.first_column} * u.n_tfs;
  const double *a = u.factors.a + column * u.n_groups,
               *fit_a = u.factors.a + Index{fit.first_column} * u.n_groups;
  const int lane = threadIdx.x % kWarp;
  for (Index m = threadIdx.x / kWarp; m < fit.n_modules; m += kUpdateWarps) {
    float x_part = 0;
    double a_part = 0;
    for (int i = lane; i < u.n_tfs; i += kWarp) x_part += x[i] * fit_x[m * u.n_tfs + i];
    for (int k = lane; k < u.n_groups; k += kWarp) a_part += a[k] * fit_a[m * u.n_groups + k];
    const double overlap = warp_sum<double>(x_part), shared_use = warp_sum(a_part);
    if (lane == 0)
      u.overlap[row + m] = overlap, u.coupling[row + m] = static_cast<float>(overlap * shared_use);
  }
  __syncthreads();
  double loss = 0;
  for (int k = threadIdx.x; k < u.n_groups; k += kUpdateThreads) {
    double denominator = 0;
    for (Index m = 0; m < fit.n_modules; ++m)
      denominator += fit_a[m * u.n_groups + k] * (u.overlap[row + m] * u.overlap[row + m]);
    u.a_denominator[column * u.n_groups + k] = denominator;
    loss += a[k] * (denominator - 2 * u.factors.quadratic[column * u.n_groups + k]);
  }
  loss = block_sum(loss);
  if (threadIdx.x == 0) u.column_losses[blockIdx.x] = loss;
}

// One block for each running column: writes its update, scaled to unit length, over its numerator.
__global__ void __launch_bounds__(kUpdateThreads) update_columns(Updates u) {
  const Index column = u.running_columns[blockIdx.x];
  const FitLayout fit = u.fits[u.fit_of_column[column]];
  const float* coupling = u.coupling + fit.first_square + (column - fit.first_column) * fit.n_modules;
  const float* fit_x = u.factors.x + Index{fit.first_column} * u.n_tfs;
  float* updated = u.factors.numerator + column * u.n_tfs;
  double squares = 0;
  for (int i = threadIdx.x; i < u.n_tfs; i += kUpdateThreads) {
    float denominator = 0;
    for (Index m = 0; m < fit.n_modules; ++m) denominator += coupling[m] * fit_x[m * u.n_tfs + i];
    const float value = u.factors.x[column * u.n_tfs + i] * updated[i] / (kDelta + denominator);
    updated[i] = value;
    squares += double{value} * value;
  }
  const double norm = sqrt(block_sum(squares));
  const float scale = norm < kSmallestFactor ? 0 : static_cast<float>(1 / norm);
  for (int i = threadIdx.x; i < u.n_tfs; i += kUpdateThreads) updated[i] *= scale;
}

__device__ void normalise_x_row(const Updates& u, FitLayout fit, int i) {
  const Index first = Index{fit.first_column} * u.n_tfs + i, end = first + Index{fit.n_modules} * u.n_tfs;
  float sum = kDelta;
  for (Index at = first; at < end; at += u.n_tfs) sum += u.factors.numerator[at];
  for (Index at = first; at < end; at += u.n_tfs) {
    const float share = u.factors.numerator[at] / sum;
    u.factors.x[at] = share < kSmallest ? 0 : share;
  }
}

__device__ void update_a_row(const Updates& u, FitLayout fit, int k) {
  const Index first = Index{fit.first_column} * u.n_groups + k,
              end = first + Index{fit.n_modules} * u.n_groups;
  double *a = u.factors.a, sum = 0;
  for (Index at = first; at < end; at += u.n_groups) {
    sum += a[at] *= u.factors.quadratic[at] / (kUpdateDelta + u.a_denominator[at]);
  }
  for (Index at = first; at < end; at += u.n_groups) a[at] = a[at] <= kSmallestFactor * sum ? 0 : a[at] / sum;
}

// The grid is running fits x blocks of rows; the rows of a follow those of x.
__global__ void __launch_bounds__(kUpdateThreads) update_rows(Updates u) {
  const FitLayout fit = u.fits[u.running_fits[blockIdx.x]];
  const int row = blockIdx.y * kUpdateThreads + threadIdx.x;
  if (row < u.n_tfs) {
    normalise_x_row(u, fit, row);
  } else if (row < u.n_tfs + u.n_groups) {
    update_a_row(u, fit, row - u.n_tfs);
  }
}

}  // namespace
}  // namespace regnet::cuda
