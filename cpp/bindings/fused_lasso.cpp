#include "regnet/fused_lasso.hpp"

#include <pybind11/stl.h>

#include <optional>
#include <string>

#include "bindings.hpp"
#ifdef REGNET_WITH_CUDA
#include "regnet/cuda/fused_lasso.hpp"
#endif

namespace regnet::bindings {
namespace {

// Improves `weights` in place, and returns each target's gap.
Array<double> solve(const Array<double>& gram, const Array<double>& cross, const Array<double>& energy,
                    const Array<double>& coupling, const std::optional<Array<bool>>& allowed,
                    Array<double> weights, double lambda1, double lambda2, double ridge, double tol,
                    const std::string& solver, [[maybe_unused]] bool on_gpu, int n_threads) {
  const Index n_states = cross.shape(0), n_features = cross.shape(1), n_targets = cross.shape(2);
  require_shape(gram, {n_states, n_features, n_features});
  require_shape(cross, {n_states, n_features, n_targets});
  require_shape(weights, {n_states, n_features, n_targets});
  require_shape(energy, {n_targets});
  require_shape(coupling, {n_states, n_states});
  if (allowed) require_shape(*allowed, {n_features, n_targets});
  const LassoProblem problem{.n_states = n_states,
                             .n_features = n_features,
                             .n_targets = n_targets,
                             .gram = gram.data(),
                             .cross = cross.data(),
                             .energy = energy.data(),
                             .coupling = coupling.data(),
                             .allowed = allowed ? allowed->data() : nullptr,
                             .lambda1 = lambda1,
                             .lambda2 = lambda2,
                             .ridge = ridge,
                             .tol = tol};
  const LassoSolver choice = solver == "bcd"          ? LassoSolver::bcd
                             : solver == "active_set" ? LassoSolver::active_set
                                                      : LassoSolver::automatic;
  Array<double> gap(n_targets);
  const LassoSolution solution{weights.mutable_data(), gap.mutable_data()};
  run_released(n_threads, [&](Team& team) {
#ifdef REGNET_WITH_CUDA
    if (on_gpu) return cuda::fused_lasso(problem, choice, solution, team);
#endif
    fused_lasso(problem, choice, solution, team);
  });
  return gap;
}

const Registration registration([](py::module_& module) {
  module.def("fused_lasso", solve, "gram"_a.noconvert(), "cross"_a.noconvert(), "energy"_a.noconvert(),
             py::kw_only(), "coupling"_a.noconvert(), "allowed"_a.noconvert(), "weights"_a.noconvert(),
             "lambda1"_a, "lambda2"_a, "ridge"_a, "tol"_a, "solver"_a, "on_gpu"_a, "n_threads"_a);
});

}  // namespace
}  // namespace regnet::bindings
