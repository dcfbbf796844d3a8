#include "regnet/product.hpp"

#include "bindings.hpp"

namespace regnet::bindings {
namespace {

Array<float> multiply(const Array<Index>& offsets, const Array<std::int32_t>& columns,
                      const Array<float>& values, const Array<float>& right, int n_threads) {
  const Index n_inner = right.shape(0), width = right.shape(1);
  require_shape(right, {n_inner, width});
  const SparseRows left = sparse_rows(offsets, columns, values);
  Array<float> product({left.n_rows, width});
  float* const out = product.mutable_data();
  run_released(n_threads, [&](Team& team) { sparse_product(left, right.data(), n_inner, width, out, team); });
  return product;
}

void bound_multiply_in_place(const Array<Index>& offsets, const Array<std::int32_t>& columns,
                             const Array<float>& values, int n_times, const Array<Index>& order,
                             Array<float> dense, int n_threads) {
  const SparseRows left = sparse_rows(offsets, columns, values);
  const Index n_columns = dense.shape(1);
  require_shape(dense, {left.n_rows, n_columns});
  require_shape(order, {left.n_rows});
  float* const out = dense.mutable_data();
  run_released(n_threads,
               [&](Team& team) { multiply_in_place(left, n_times, order.data(), out, n_columns, team); });
}

const Registration registration([](py::module_& module) {
  module.def("multiply_in_place", bound_multiply_in_place, "offsets"_a.noconvert(), "columns"_a.noconvert(),
             "values"_a.noconvert(), "n_times"_a, "order"_a.noconvert(), "dense"_a.noconvert(),
             "n_threads"_a);
  module.def("sparse_product", multiply, "offsets"_a.noconvert(), "columns"_a.noconvert(),
             "values"_a.noconvert(), "right"_a.noconvert(), "n_threads"_a);
});

}  // namespace
}  // namespace regnet::bindings
