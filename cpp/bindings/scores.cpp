#include "regnet/scores.hpp"

#include "bindings.hpp"

namespace regnet::bindings {
namespace {

Array<float> bound_product(const Array<Index>& left_offsets, const Array<std::int32_t>& left_columns,
                           const Array<float>& left_values, const Array<Index>& right_offsets,
                           const Array<std::int32_t>& right_columns, const Array<float>& right_values,
                           const Array<float>& weights, const Array<float>& column_weights) {
  const SparseRows left = sparse_rows(left_offsets, left_columns, left_values);
  const SparseRows right = sparse_rows(right_offsets, right_columns, right_values);
  const Index n_columns = column_weights.size();
  require_shape(weights, {left.n_rows, n_columns});
  Array<float> out({left.n_rows, n_columns});
  const float *weight_data = weights.data(), *column_data = column_weights.data();
  float* out_data = out.mutable_data();
  run_released(1,
               [&](Team&) { weighted_product(left, right, n_columns, weight_data, column_data, out_data); });
  return out;
}

py::tuple bound_standardize(const Array<float>& scores) {
  if (scores.ndim() != 2 || scores.size() == 0) throw std::invalid_argument("scores must be a matrix.");
  const Index n_rows = scores.shape(0), n_columns = scores.shape(1);
  Array<float> z({n_rows, n_columns});
  Array<double> row_sd(n_rows), column_sd(n_columns);
  const float* in = scores.data();
  float* out = z.mutable_data();
  double *rows = row_sd.mutable_data(), *columns = column_sd.mutable_data();
  const bool valid =
      run_released(1, [&](Team&) { return standardize(in, n_rows, n_columns, out, rows, columns); });
  return py::make_tuple(valid, z, row_sd, column_sd);
}

py::tuple bound_row_products(const Array<float>& values, bool transposed) {
  if (values.ndim() != 2) throw std::invalid_argument("values must be a matrix.");
  const Index n_rows = values.shape(transposed), n_columns = values.shape(!transposed);
  Array<double> products({n_rows, n_rows}), sums(n_rows);
  const float* in = values.data();
  double *out = products.mutable_data(), *totals = sums.mutable_data();
  run_released(1, [&](Team& team) { row_products(in, n_rows, n_columns, transposed, out, totals, team); });
  return py::make_tuple(products, sums);
}

const Registration registration([](py::module_& module) {
  module.def("weighted_product", bound_product, "left_offsets"_a.noconvert(), "left_columns"_a.noconvert(),
             "left_values"_a.noconvert(), "right_offsets"_a.noconvert(), "right_columns"_a.noconvert(),
             "right_values"_a.noconvert(), "weights"_a.noconvert(), "column_weights"_a.noconvert());
  module.def("row_products", bound_row_products, "values"_a.noconvert(), "transposed"_a);
  module.def("standardize", bound_standardize, "scores"_a.noconvert());
});

}  // namespace
}  // namespace regnet::bindings
