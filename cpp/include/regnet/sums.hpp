#pragma once

#include <cstdint>

#include "regnet/team.hpp"

namespace regnet {

// A CSR matrix whose structure the caller has checked.
template <class Value>
struct CsrView {
  const Index* offsets;
  const std::int32_t* columns;
  const Value* values;
};

// sums += weights * matrix, for dense row-major sums. A row of the sums stays in cache while its cells are
// added.
template <class Value>
void add_rows(CsrView<double> weights, CsrView<Value> matrix, Index n_sets, Index n_columns, double* sums) {
  for (Index set = 0; set < n_sets; ++set) {
    double* const sum = sums + set * n_columns;
    for (Index member = weights.offsets[set]; member < weights.offsets[set + 1]; ++member) {
      const double weight = weights.values[member];
      const Index row = weights.columns[member], stop = matrix.offsets[row + 1];
#pragma GCC unroll 4
      for (Index i = matrix.offsets[row]; i < stop; ++i) {
        sum[matrix.columns[i]] += weight * static_cast<double>(matrix.values[i]);
      }
    }
  }
}

}  // namespace regnet
