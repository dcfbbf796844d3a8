#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <initializer_list>
#include <stdexcept>

#include "regnet/sparse_rows.hpp"
#include "regnet/team.hpp"

namespace regnet::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

// Declare such arguments with .noconvert(), so that no call copies an array unseen.
template <class T>
using Array = py::array_t<T, py::array::c_style>;

// Each file adds its functions to the module through one constant of this type.
struct Registration {
  explicit Registration(void (*bind)(py::module_&));
};

// The Python layer explains bad input to users. This only keeps native code inside its arrays.
void require_shape(const py::array& array, std::initializer_list<Index> shape);

inline SparseRows sparse_rows(const Array<Index>& offsets, const Array<std::int32_t>& columns,
                              const Array<float>& values) {
  if (offsets.size() == 0) throw std::invalid_argument("A sparse matrix has no offsets.");
  require_shape(columns, {values.size()});
  return {offsets.size() - 1, values.size(), offsets.data(), columns.data(), values.data()};
}

// Returns work(team), run without the GIL and stopped by Ctrl-C. `work` must not touch Python objects;
// `report` may, and runs about ten times a second.
template <class Work>
auto run_released(int n_threads, Work work, const std::function<void()>& report = {}) {
  const py::gil_scoped_release released;
  Team team(n_threads, [&] {
    const py::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (report) report();
  });
  return work(team);
}

}  // namespace regnet::bindings
