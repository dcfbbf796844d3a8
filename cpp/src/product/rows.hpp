#pragma once

#include "dispatch.hpp"
#include "regnet/sparse_rows.hpp"

namespace regnet {

inline constexpr Index kProductPadding = 16;  // the floats in the widest vector

// Rows [first, last) of the product. The width of `right` and `out` is a multiple of kProductPadding.
REGNET_FOR_EACH_ISA(void multiply_sparse_rows(const SparseRows& left, Index first, Index last,
                                              const float* right, Index width, float* out);)

}  // namespace regnet
