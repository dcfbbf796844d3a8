#pragma once

#include <cstdint>

#include "dispatch.hpp"

namespace regnet {

// A column of x, and where its products with one group go.
struct ProductColumn {
  const float* x;     // by TF
  float* product;     // C x, by member
  double* quadratic;  // x' C x over the rows of this task
};

// Rows [begin, end) of one group's packed matrix, times some columns.
struct ProductTask {
  const float* panels;
  const std::int32_t* members;
  Index size, begin, end;
  const ProductColumn* columns;
  Index n_columns;
  float* scratch;  // size x n_columns
};

// One fit. Its columns are `stride` apart, a multiple of kPanelRows above n_tfs, and padded with zeros.
struct FitView {
  Index n_groups, n_modules, stride;
  float* x;
  float* numerator;         // like x: the sum over groups k of a[k, l] C[k] x[l]
  double* a;                // n_groups x n_modules
  const double* quadratic;  // like a: x[l]' C[k] x[l]
  double* a_denominator;    // like a: a (S * S), where S = x'x
  double* overlap;          // n_modules x n_modules: S
  double* scratch;          // like overlap
};

// fit_loss leaves out the effects' energy, and fills overlap and a_denominator, which update_fit reads.
REGNET_FOR_EACH_ISA(void multiply(const ProductTask& task);
                    void add_scattered(const float* values, const std::int32_t* members, Index size,
                                       float weight, float* sums);
                    double fit_loss(const FitView& fit); void update_fit(const FitView& fit);)

}  // namespace regnet
