#include "regnet/scores.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "scores/rows.hpp"

namespace regnet {
namespace {

void check_structure(const SparseRows& matrix, Index n_columns) {
  const Index* last_offset = matrix.offsets + matrix.n_rows;
  std::uint32_t largest = 0;  // a negative column wraps round to a large one
  for (Index at = 0; at < matrix.n_values; ++at)
    largest = std::max<std::uint32_t>(largest, matrix.columns[at]);
  if (matrix.offsets[0] < 0 || *last_offset > matrix.n_values ||
      !std::is_sorted(matrix.offsets, last_offset + 1) || largest >= std::min<Index>(n_columns, INT32_MAX)) {
    throw std::invalid_argument("A sparse matrix has offsets or indices outside its shape.");
  }
}

void add_row(const SparseRows& matrix, Index row, float weight, float* sums) {
  for (Index at = matrix.offsets[row], end = matrix.offsets[row + 1]; at < end; ++at) {
    sums[matrix.columns[at]] += weight * matrix.values[at];
  }
}

// The mean of each row or column, and the factor that turns a deviation into half a z-score.
struct Lines {
  std::vector<float> means, scales;

  void add(float first, Moments moments, Index n, double* sd) {
    const double shift = moments.sum / n;
    const double deviation = std::sqrt(std::max(0.0, moments.squares / n - shift * shift));
    const bool varies = deviation > 1e-30;  // or the scale would overflow
    sd[means.size()] = varies ? deviation : 0;
    means.push_back(static_cast<float>(first + shift));
    scales.push_back(varies ? static_cast<float>(0.5 / deviation) : 0);
  }
};

}  // namespace

void weighted_product(const SparseRows& left, const SparseRows& right, Index n_columns, const float* weights,
                      const float* column_weights, float* out) {
  check_structure(left, right.n_rows);
  check_structure(right, n_columns);
  for (Index i = 0; i < left.n_rows; ++i) {
    float* row = out + i * n_columns;
    std::fill_n(row, n_columns, 0.0f);
    for (Index at = left.offsets[i]; at < left.offsets[i + 1]; ++at) {
      if (left.values[at] != 0) add_row(right, left.columns[at], left.values[at], row);
    }
    for (Index j = 0; j < n_columns; ++j) row[j] *= weights[i * n_columns + j] * column_weights[j];
  }
}

bool standardize(const float* scores, Index n_rows, Index n_columns, float* out, double* row_sd,
                 double* column_sd) {
  Lines rows, columns;
  std::vector<double> sums(n_columns), squares(n_columns);
  for (Index i = 0; i < n_rows; ++i) {
    float* logs = out + i * n_columns;
    if (!REGNET_DISPATCH(log_row)(scores + i * n_columns, n_columns, logs)) return false;
    rows.add(logs[0], REGNET_DISPATCH(row_moments)(logs, n_columns), n_columns, row_sd);
    REGNET_DISPATCH(add_to_columns)(logs, out, n_columns, sums.data(), squares.data());
  }
  for (Index j = 0; j < n_columns; ++j) columns.add(out[j], {sums[j], squares[j]}, n_rows, column_sd);
  for (Index i = n_rows; i-- > 0;) {  // the last rows are still in the cache
    REGNET_DISPATCH(mix_z_scores)(out + i * n_columns, n_columns, rows.means[i], rows.scales[i],
                                  columns.means.data(), columns.scales.data());
  }
  return true;
}

}  // namespace regnet
