// cRegulon's passes over one group's TF x gene scores.
// They are short and run on one thread: callers spread groups over threads. Matrices are row-major.
#pragma once

#include "regnet/sparse_rows.hpp"
#include "regnet/team.hpp"

namespace regnet {

// out = (left right) * weights, elementwise, with column j scaled by column_weights[j].
// Throws std::invalid_argument on an offset or column outside its matrix.
void weighted_product(const SparseRows& left, const SparseRows& right, Index n_columns, const float* weights,
                      const float* column_weights, float* out);

// out = max(0, mean of the row and the column z-score of log(1 + scores)); a constant line has z-score 0.
// Also writes the SD of each row and column of the logarithms. Returns false, leaving the outputs
// undefined, unless all scores are finite and not negative.
bool standardize(const float* scores, Index n_rows, Index n_columns, float* out, double* row_sd,
                 double* column_sd);

// The product of each row with each row (n_rows x n_rows), and each row's sum. The time is in proportion
// to the values that are not zero. `values` may be column-major.
void row_products(const float* values, Index n_rows, Index n_columns, bool column_major, double* products,
                  double* sums, Team& team);

}  // namespace regnet
