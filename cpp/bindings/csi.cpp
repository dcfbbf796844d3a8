#include "regnet/csi.hpp"

#include "bindings.hpp"
#ifdef REGNET_WITH_CUDA
#include "regnet/cuda/csi.hpp"
#endif

namespace regnet::bindings {
namespace {

Array<double> csi_of_stack(const Array<double>& corr, double margin, int n_threads,
                           [[maybe_unused]] bool cuda) {
  const Index n_matrices = corr.shape(0), n = corr.shape(1);
  require_shape(corr, {n_matrices, n, n});
  Array<double> result({n_matrices, n, n});
  run_released(n_threads, [&, in = corr.data(), out = result.mutable_data()](Team& team) {
#ifdef REGNET_WITH_CUDA
    if (cuda) return cuda::csi(in, n_matrices, n, margin, out, team);
#endif
    for (Index k = 0; k < n_matrices; ++k) {
      team.checkpoint();
      csi(in + k * n * n, n, margin, out + k * n * n, team);
    }
  });
  return result;
}

const Registration registration([](py::module_& module) {
  module.attr("MAX_CSI_SIZE") = kMaxCsiSize;
  module.def("csi", csi_of_stack, "corr"_a.noconvert(), py::kw_only(), "margin"_a, "n_threads"_a, "cuda"_a);
});

}  // namespace
}  // namespace regnet::bindings
