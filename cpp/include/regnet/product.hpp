// A sparse matrix times a narrow dense one: the inner step of a randomised SVD.
#pragma once

#include "regnet/scores.hpp"
#include "regnet/team.hpp"

namespace regnet {

// out = left right, for a row-major `right` of n_inner x width. The structure of `left` must be sound.
// Each sum is taken in the order of its row's values, so threads and blocks of rows change nothing.
void sparse_product(const SparseRows& left, const float* right, Index n_inner, Index width, float* out,
                    Team& team);

}  // namespace regnet
