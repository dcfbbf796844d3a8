#include "regnet/table_text.hpp"

#include <pybind11/stl.h>

#include <optional>

#include "bindings.hpp"

namespace regnet::bindings {
namespace {

// Holds each column's texts, so that they are converted once for all blocks of rows.
struct TableText {
  std::vector<std::optional<std::vector<std::string>>> texts;

  py::bytes rows(const std::vector<py::array>& values, Index n_rows) const {
    std::vector<TableColumn> columns(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      require_shape(values[i], {n_rows});
      if (Array<std::int64_t>::check_(values[i])) {
        columns[i].integers = static_cast<const std::int64_t*>(values[i].data());
        if (texts.at(i)) columns[i].texts = &*texts[i];
      } else if (Array<double>::check_(values[i])) {
        columns[i].reals = static_cast<const double*>(values[i].data());
      } else {
        throw py::type_error("a column must be contiguous, and int64 or float64");
      }
    }
    return run_released(1, [&](Team&) { return table_text(columns, n_rows); });
  }
};

const Registration registration([](py::module_& module) {
  py::class_<TableText>(module, "TableText")
      .def(py::init<decltype(TableText::texts)>(), "texts"_a)
      .def("rows", &TableText::rows, "values"_a, "n_rows"_a);
});

}  // namespace
}  // namespace regnet::bindings
