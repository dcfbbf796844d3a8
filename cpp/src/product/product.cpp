#include "regnet/product.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "regnet/buffer.hpp"
#include "regnet/scratch.hpp"
#include "rows.hpp"

namespace regnet {
namespace {

constexpr Index kRowsPerTask = 256;
constexpr Index kPanelColumns = 64;

// A dense matrix whose rows start on cache lines.
class Padded {
 public:
  Padded(Index n_rows, Index most_columns)
      : lines_(make_scratch<Line>(n_rows * ceil_div(most_columns, kProductPadding))) {}
  float* data() { return reinterpret_cast<float*>(lines_.get()); }

 private:
  using Line = CacheLine<float>;
  static_assert(sizeof(Line) == kProductPadding * sizeof(float));

  std::unique_ptr<Line[]> lines_;
};

template <class Body>
void for_each_rows(Index n_rows, Team& team, Body body) {
  team.for_each(ceil_div(n_rows, kRowsPerTask), [&](Index task, int) {
    body(task * kRowsPerTask, std::min((task + 1) * kRowsPerTask, n_rows));
  });
}

// Copies `width` values from each row_at(row) into padded rows.
template <class RowAt>
void pad(RowAt row_at, Index n_rows, Index width, float* to, Team& team) {
  const Index padded = round_up(width, kProductPadding);
  for_each_rows(n_rows, team, [&](Index first, Index last) {
    for (Index row = first; row < last; ++row)
      std::fill(std::copy_n(row_at(row), width, to + row * padded), to + (row + 1) * padded, 0);
  });
}

// Writes `width` values of each row of the product to row_at(row). The rows of `right` are padded.
template <class RowAt>
void multiply(const SparseRows& left, const float* right, Index width, RowAt row_at, Team& team) {
  const Index padded = round_up(width, kProductPadding);
  for_each_rows(left.n_rows, team, [&](Index first, Index last) {
    Padded sums(last - first, width);
    REGNET_DISPATCH(multiply_sparse_rows)(left, first, last, right, padded, sums.data());
    for (Index row = first; row < last; ++row)
      std::copy_n(sums.data() + (row - first) * padded, width, row_at(row));
  });
}

}  // namespace

void sparse_product(const SparseRows& left, const float* right, Index n_inner, Index width, float* out,
                    Team& team) {
  Padded copy(n_inner, width);
  pad([&](Index row) { return right + row * width; }, n_inner, width, copy.data(), team);
  multiply(left, copy.data(), width, [&](Index row) { return out + row * width; }, team);
}

void multiply_in_place(const SparseRows& left, int n_times, const Index* order, float* values,
                       Index n_columns, Team& team) {
  const Index n = left.n_rows;
  Padded panel(n, std::min(n_columns, kPanelColumns)), next(n, std::min(n_columns, kPanelColumns));
  for (Index first = 0; first < n_columns; first += kPanelColumns) {
    const Index width = std::min(kPanelColumns, n_columns - first), padded = round_up(width, kProductPadding);
    const auto in_values = [&](Index row) { return values + order[row] * n_columns + first; };
    pad(in_values, n, width, panel.data(), team);
    for (int step = 1; step < n_times; ++step) {
      multiply(left, panel.data(), padded, [&](Index row) { return next.data() + row * padded; }, team);
      std::swap(panel, next);
    }
    multiply(left, panel.data(), width, in_values, team);
  }
}

}  // namespace regnet
