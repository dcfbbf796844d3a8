#include <pybind11/stl.h>

#include <algorithm>
#include <vector>

#include "bindings.hpp"
#include "regnet/isa.hpp"
#include "regnet/symmetry.hpp"
#ifdef REGNET_WITH_CUDA
#include "regnet/cuda/device.hpp"
#endif

namespace regnet::bindings {
namespace {

std::vector<void (*)(py::module_&)>& registered() {
  static std::vector<void (*)(py::module_&)> functions;
  return functions;
}

}  // namespace

Registration::Registration(void (*bind)(py::module_&)) { registered().push_back(bind); }

void require_shape(const py::array& array, std::initializer_list<Index> shape) {
  if (!std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim())) {
    throw std::invalid_argument("an array passed to a native kernel has the wrong shape");
  }
}

PYBIND11_MODULE(_core, module) {
  module.attr("SYMMETRY_TOLERANCE") = kSymmetryTolerance;
  module.def("instruction_sets", instruction_sets);
  module.def("instruction_set", instruction_set);
  module.def("use_instruction_set", use_instruction_set, "name"_a);
#ifdef REGNET_WITH_CUDA
  module.def("cuda_status", cuda::status);
  module.def("cuda_device_name", cuda::device_name);
#else
  module.def("cuda_status", [] { return "not built: install again with nvcc on the PATH"; });
#endif
  for (const auto bind : registered()) bind(module);
}

}  // namespace regnet::bindings
