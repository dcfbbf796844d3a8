#include "regnet/product.hpp"

#include "bindings.hpp"

namespace regnet::bindings {
namespace {

Array<float> multiply(const Array<Index>& offsets, const Array<std::int32_t>& columns,
                      const Array<float>& values, const Array<float>& right, int n_threads) {
  const Index n_inner = right.shape(0), width = right.shape(1);
  require_shape(right, {n_inner, width});
  require_shape(values, {columns.size()});
  const SparseRows left{offsets.size() - 1, values.size(), offsets.data(), columns.data(), values.data()};
  Array<float> product({left.n_rows, width});
  float* const out = product.mutable_data();
  run_released(n_threads, [&](Team& team) { sparse_product(left, right.data(), n_inner, width, out, team); });
  return product;
}

const Registration registration([](py::module_& module) {
  module.def("sparse_product", multiply, "offsets"_a.noconvert(), "columns"_a.noconvert(),
             "values"_a.noconvert(), "right"_a.noconvert(), "n_threads"_a);
});

}  // namespace
}  // namespace regnet::bindings
