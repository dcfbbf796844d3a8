#include "regnet/tape.hpp"

#include <algorithm>

#include "bindings.hpp"

namespace regnet::bindings {
namespace {

using namespace tape;

Array<float> unpadded(const Matrix& x, const Floats& floats) {
  Array<float> array({x.rows, x.columns});
  float* const out = array.mutable_data();
  if (!floats) std::fill_n(out, array.size(), 0.0f);
  for (Index row = 0; floats && row < x.rows; ++row) {
    std::copy_n(floats.get() + row * x.stride, x.columns, out + row * x.columns);
  }
  return array;
}

Edges make_edges(const Array<std::int32_t>& targets, const Array<std::int32_t>& sources, Index n_targets,
                 Index n_sources) {
  require_shape(sources, {targets.size()});
  return std::make_shared<EdgeList>(targets.data(), sources.data(), targets.size(), n_targets, n_sources);
}

Tensor make_tensor(Tape& tape, const Array<float>& values, bool tracked) {
  require_shape(values, {values.shape(0), values.shape(1)});
  return tape.tensor(values.data(), values.shape(0), values.shape(1), tracked);
}

void seed(Tape& tape, Tensor x, const Array<float>& gradient) {
  require_shape(gradient, {x->rows, x->columns});
  tape.seed(x, gradient.data());
}

py::arg given(const char* name) { return py::arg(name).none(false); }

// An operation takes well under a second, so Python itself notices Ctrl-C between two.
const Registration registration([](py::module_& module) {
  const py::call_guard<py::gil_scoped_release> released;
  const auto activation = [](Activation kind) {
    return [kind](Tape& tape, Tensor x) { return tape.activate(x, kind); };
  };
  py::class_<Matrix, Tensor>(module, "Tensor")
      .def("__len__", [](const Matrix& x) { return x.rows; })
      .def("values", [](const Matrix& x) { return unpadded(x, x.values); })
      .def("gradient", [](const Matrix& x) { return unpadded(x, x.gradient); });
  py::class_<EdgeList, Edges>(module, "Edges")
      .def(py::init(&make_edges), "targets"_a.noconvert(), "sources"_a.noconvert(), "n_targets"_a,
           "n_sources"_a);
  py::class_<Tape>(module, "Tape")
      .def(py::init<int>(), "n_threads"_a)
      .def("copy_in", make_tensor, "values"_a.noconvert(), "tracked"_a)
      .def("linear", &Tape::linear, given("x"), given("weights"), "bias"_a = py::none(), released)
      .def("transpose", &Tape::transpose, given("x"))
      .def(
          "add", [](Tape& tape, Tensor a, Tensor b) { return tape.combine(1, a, 1, b); }, given("a"),
          given("b"), released)
      .def(
          "scale", [](Tape& tape, Tensor x, float factor) { return tape.combine(factor, x, 0, nullptr); },
          given("x"), "factor"_a, released)
      .def("blend", &Tape::blend, given("a"), given("b"), given("gate"), released)
      .def("relu", activation(Activation::kRelu), given("x"), released)
      .def("elu", activation(Activation::kElu), given("x"), released)
      .def("abs", activation(Activation::kAbs), given("x"), released)
      .def("normalize", &Tape::normalize, given("x"), released)
      .def("dots", &Tape::dots, given("edges"), given("of_targets"), given("of_sources"), released)
      .def("softmax", &Tape::softmax, given("edges"), given("scores"), released)
      .def("gather", &Tape::gather, given("edges"), given("weights"), given("of_sources"), released)
      .def("seed", seed, given("x"), "gradient"_a.noconvert())
      .def("backward", &Tape::backward, released);
});

}  // namespace
}  // namespace regnet::bindings
