// The inner loops of the lasso solvers.
#pragma once

#include <cstdint>

#include "dispatch.hpp"

namespace regnet::lasso {

using Index = std::int64_t;

inline constexpr Index kPadding = 8;       // vectors and matrices are padded with zeros to a multiple of this
inline constexpr Index kSection = 32;      // the coordinates that offer one candidate to the active set
inline constexpr Index kTileTargets = 16;  // the targets that descend together

// A square matrix stored by columns. Column k is zero from row max(k + 1, full_rows) on.
struct Columns {
  double* values;
  Index stride, size, full_rows;
};

struct Loops {
  double (*dot)(const double* a, const double* b, Index length);
  // out -= sum_i factors[i] * rows[i]
  void (*subtract_rows)(const double* const* rows, const double* factors, Index n_rows, Index length,
                        double* out);
  // inner = J' b and outer = J inner. Returns |inner|^2.
  double (*project)(const Columns& j, const double* b, double* inner, double* outer);
  // J -= left right'
  void (*subtract_outer)(const Columns& j, const double* left, const double* right);
  // The largest |gradient| - bound of each section.
  void (*section_excess)(const double* gradient, const double* bound, Index length, double* out);
  // out = matrix * tile, where tile and out are (n, kTileTargets).
  void (*multiply)(const double* matrix, Index n, Index stride, const double* tile, double* out);
  void (*multiply_floats)(const float* matrix, Index n, Index stride, const float* tile, float* out);
};

}  // namespace regnet::lasso

namespace regnet {
REGNET_FOR_EACH_ISA(lasso::Loops lasso_loops();)
}
