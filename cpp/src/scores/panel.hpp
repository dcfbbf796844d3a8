#pragma once

#include "dispatch.hpp"

namespace regnet {

// A value that is not zero, and its column within a block of columns.
struct Entry {
  std::int32_t column;
  float value;
};

// add_panel_products: sums[i] += the rows of `panel`, weighted by the entries of sparse row i. Rows of
// `panel` and of `sums` are panel_width() long; row i has the entries from starts[i] to starts[i + 1].
REGNET_FOR_EACH_ISA(Index panel_width();
                    void add_panel_products(const Entry* entries, const std::int32_t* starts, Index n_rows,
                                            const float* panel, float* sums);)

}  // namespace regnet
