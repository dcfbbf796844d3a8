#include "regnet/columns.hpp"

#include "bindings.hpp"

namespace regnet::bindings {
namespace {

py::list bound_code_columns(std::string_view text, Index n_columns) {
  py::list result;
  for (const CodedColumn& column :
       run_released(1, [&](Team& team) { return code_columns(text, n_columns, team); })) {
    py::list fields;
    for (const std::string_view field : column.fields) fields.append(py::str(field.data(), field.size()));
    result.append(py::make_tuple(Array<std::int32_t>(column.codes.size(), column.codes.data()), fields));
  }
  return result;
}

const Registration registration([](py::module_& module) {
  module.def("code_columns", bound_code_columns, "text"_a, "n_columns"_a);
});

}  // namespace
}  // namespace regnet::bindings
