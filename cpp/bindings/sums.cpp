#include "regnet/sums.hpp"

#include "bindings.hpp"

namespace regnet::bindings {
namespace {

template <class Value>
void bound_add_rows(Array<double> sums, const Array<Index>& weight_offsets,
                    const Array<std::int32_t>& members, const Array<double>& weights,
                    const Array<Index>& offsets, const Array<std::int32_t>& columns,
                    const Array<Value>& values) {
  const Index n_sets = weight_offsets.size() - 1, n_columns = sums.shape(1);
  require_shape(sums, {n_sets, n_columns});
  const CsrView<double> left{weight_offsets.data(), members.data(), weights.data()};
  const CsrView<Value> right{offsets.data(), columns.data(), values.data()};
  double* const out = sums.mutable_data();
  run_released(1, [&](Team&) { add_rows(left, right, n_sets, n_columns, out); });
}

template <class Value>
void define(py::module_& module) {
  module.def("add_rows", bound_add_rows<Value>, "sums"_a.noconvert(), "weight_offsets"_a.noconvert(),
             "members"_a.noconvert(), "weights"_a.noconvert(), "offsets"_a.noconvert(),
             "columns"_a.noconvert(), "values"_a.noconvert());
}

const Registration registration([](py::module_& module) {
  define<float>(module);
  define<std::int32_t>(module);
  define<double>(module);
});

}  // namespace
}  // namespace regnet::bindings
