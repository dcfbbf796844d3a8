#pragma once

#include <cstdint>

namespace regnet {

// A view of a CSR matrix.
struct SparseRows {
  std::int64_t n_rows, n_values;
  const std::int64_t* offsets;
  const std::int32_t* columns;
  const float* values;
};

}  // namespace regnet
