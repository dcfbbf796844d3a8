#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "regnet/random_walk.hpp"

namespace regnet::walk {

using Node = std::int32_t;

// Compressed rows that own their arrays.
struct Sparse {
  std::vector<Index> offsets;
  std::vector<Node> columns;
  std::vector<double> values;

  Index n_rows() const { return std::ssize(offsets) - 1; }
  std::span<double> row_values(Index row) {
    return {values.data() + offsets[row], values.data() + offsets[row + 1]};
  }
  WalkMatrix view(Index n_columns) const {
    return {n_rows(), n_columns, offsets.data(), columns.data(), values.data()};
  }
};

// Calls visit(column, value) for each nonzero entry of a row.
template <class Visit>
void for_each_entry(const WalkMatrix& matrix, Index row, Visit visit) {
  const auto scan = [&](const auto* values) {
    if (matrix.offsets) {
      for (Index at = matrix.offsets[row], end = matrix.offsets[row + 1]; at < end; ++at) {
        if (values[at] != 0) visit(matrix.columns[at], values[at]);
      }
      return;
    }
    for (Index column = 0, at = row * matrix.n_columns; column < matrix.n_columns; ++column, ++at) {
      if (values[at] != 0) visit(Node(column), values[at]);
    }
  };
  std::visit(scan, matrix.values);
}

// The transpose, with only these rows.
inline Sparse transposed(const WalkMatrix& matrix, std::span<const Node> rows, Team& team) {
  Sparse result{std::vector<Index>(matrix.n_columns + 1), {}, {}};
  for (const Node row : rows) {
    for_each_entry(matrix, row, [&](Node column, double) { ++result.offsets[column + 1]; });
  }
  team.checkpoint();
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  result.columns.resize(result.offsets.back());
  result.values.resize(result.offsets.back());
  std::vector<Index> next = result.offsets;
  for (const Node row : rows) {
    for_each_entry(matrix, row, [&](Node column, double value) {
      result.columns[next[column]] = row;
      result.values[next[column]++] = value;
    });
  }
  team.checkpoint();
  return result;
}

}  // namespace regnet::walk
