// A sparse matrix times a narrow dense one: the inner step of a randomised SVD, and of diffusion.
#pragma once

#include "regnet/sparse_rows.hpp"
#include "regnet/team.hpp"

namespace regnet {

// out = left right, for a row-major `right` of n_inner x width. The structure of `left` must be sound.
// Each sum is taken in the order of its row's values, so threads and blocks of rows change nothing.
void sparse_product(const SparseRows& left, const float* right, Index n_inner, Index width, float* out,
                    Team& team);

// values = left^n_times values, for a square `left` and n_times >= 1, a few columns at a time. Row and column
// i of `left` stand for row order[i] of the values.
void multiply_in_place(const SparseRows& left, int n_times, const Index* order, float* values,
                       Index n_columns, Team& team);

}  // namespace regnet
