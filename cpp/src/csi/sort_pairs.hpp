#pragma once

#include "csi/kernels.hpp"
#include "regnet/csi.hpp"

namespace regnet {

// Writes the n (n + 1) / 2 entries of the upper triangle in ascending order. Ties come in any order.
void sort_pairs(const double* matrix, Index n, ValueRange range, Pair* sorted, Team& team);

}  // namespace regnet
