// Most clipped z-scores are zero. Each row is therefore a list of entries, multiplied with a small dense
// panel of other rows that stays in the first cache.
#include <algorithm>
#include <vector>

#include "regnet/buffer.hpp"
#include "regnet/scores.hpp"
#include "scores/panel.hpp"

namespace regnet {
namespace {

constexpr Index kBlockColumns = 64;
// Products are added in float over this many blocks, and then in double.
constexpr Index kBlocksAtOnce = 16;

struct Block {
  std::vector<Entry> entries;
  std::vector<std::int32_t> starts;

  explicit Block(Index n_rows) : entries(n_rows * kBlockColumns), starts(n_rows + 1) {}

  // Rows must be set in order.
  void set_row(Index row, const float* values, Index stride, Index n_columns) {
    Entry* next = entries.data() + starts[row];
#pragma GCC unroll 8
    for (std::int32_t column = 0; column < n_columns; ++column) {
      const float value = values[column * stride];
      *next = {column, value};
      next += __builtin_bit_cast(std::uint32_t, value) != 0;
    }
    starts[row + 1] = static_cast<std::int32_t>(next - entries.data());
  }

  void spread(Index first_row, Index end_row, Index width, float* panel, double* sums) const {
    std::fill_n(panel, kBlockColumns * width, 0.0f);
    for (Index row = first_row; row < end_row; ++row) {
      float sum = 0;
      for (Index at = starts[row]; at < starts[row + 1]; ++at) {
        sum += panel[entries[at].column * width + row - first_row] = entries[at].value;
      }
      sums[row] += sum;
    }
  }
};

// Reads the matrix in the order in which it is stored.
void fill_blocks(const float* values, Index n_rows, Index n_columns, bool column_major, Index first_column,
                 std::vector<Block>& blocks) {
  const auto set = [&](Index row, Index block) {
    const Index column = first_column + block * kBlockColumns;
    const float* from = values + (column_major ? column * n_rows + row : row * n_columns + column);
    blocks[block].set_row(row, from, column_major ? n_rows : 1, std::min(kBlockColumns, n_columns - column));
  };
  const Index n_blocks = std::ssize(blocks);
  for (Index outer = 0; outer < (column_major ? n_blocks : n_rows); ++outer) {
    for (Index inner = 0; inner < (column_major ? n_rows : n_blocks); ++inner) {
      column_major ? set(inner, outer) : set(outer, inner);
    }
  }
}

}  // namespace

void row_products(const float* values, Index n_rows, Index n_columns, bool column_major, double* products,
                  double* sums, Team& team) {
  const Index width = REGNET_DISPATCH(panel_width)();
  std::vector<Block> blocks;
  Buffer<float> panel(kBlockColumns * width), partial(n_rows * width);
  std::fill_n(products, n_rows * n_rows, 0.0);
  std::fill_n(sums, n_rows, 0.0);
  for (Index column = 0; column < n_columns; column += kBlocksAtOnce * kBlockColumns) {
    const Index n_blocks = std::min(kBlocksAtOnce, ceil_div(n_columns - column, kBlockColumns));
    while (std::ssize(blocks) < n_blocks) blocks.emplace_back(n_rows);
    while (std::ssize(blocks) > n_blocks) blocks.pop_back();
    fill_blocks(values, n_rows, n_columns, column_major, column, blocks);
    for (Index first = 0; first < n_rows; first += width) {
      team.checkpoint();
      const Index end = std::min(first + width, n_rows);
      std::fill_n(partial.data(), (n_rows - first) * width, 0.0f);
      for (const Block& block : blocks) {
        block.spread(first, end, width, panel.data(), sums);
        REGNET_DISPATCH(add_panel_products)(block.entries.data(), block.starts.data() + first, n_rows - first,
                                            panel.data(), partial.data());
      }
      for (Index i = first; i < n_rows; ++i) {
        for (Index j = first; j < end; ++j)
          products[i * n_rows + j] += partial[(i - first) * width + j - first];
      }
    }
  }
  for (Index i = 0; i < n_rows; ++i) {
    for (Index j = 0; j < i; ++j) products[j * n_rows + i] = products[i * n_rows + j];
  }
}

}  // namespace regnet
