#include "regnet/random_walk.hpp"

#include <pybind11/stl.h>

#include <optional>
#include <tuple>

#include "bindings.hpp"
#ifdef REGNET_WITH_CUDA
#include "regnet/cuda/random_walk.hpp"
#endif

namespace regnet::bindings {
namespace {

using Reals = std::variant<Array<float>, Array<double>>;

// Offsets, columns and values; or None, None and a dense array.
using Matrix = std::tuple<std::optional<Array<Index>>, std::optional<Array<std::int32_t>>, Reals>;

WalkMatrix view(const Matrix& matrix, Index n_rows, Index n_columns) {
  const auto& [offsets, columns, values] = matrix;
  WalkMatrix result{n_rows, n_columns, nullptr, nullptr, {}};
  const auto take_values = [&](const auto& array) -> const py::array& {
    result.values = array.data();
    return array;
  };
  const py::array& array = std::visit(take_values, values);
  if (!offsets) {
    require_shape(array, {n_rows, n_columns});
    return result;
  }
  require_shape(*offsets, {n_rows + 1});
  require_shape(columns.value(), {offsets->at(n_rows)});
  require_shape(array, {offsets->at(n_rows)});
  result.offsets = offsets->data();
  result.columns = columns->data();
  return result;
}

// Fills `scores`, and returns the number of sweeps and whether they converged.
std::pair<Index, bool> solve(const Matrix& transition, const Matrix& restarts, const Array<Index>& outputs,
                             const Array<Index>& layers, Reals scores, double restart, double tol,
                             Index max_sweeps, [[maybe_unused]] bool on_gpu, int n_threads) {
  const Index n_nodes = std::get<0>(transition).value().size() - 1;
  const Index n_seeds = std::visit([](const py::array& array) { return array.shape(1); }, scores);
  const auto take_scores = [&](auto& array) {
    require_shape(array, {outputs.size(), n_seeds});
    return WalkScores(array.mutable_data());
  };
  const WalkScores out = std::visit(take_scores, scores);
  const WalkProblem problem{.transition = view(transition, n_nodes, n_nodes),
                            .restarts = view(restarts, n_nodes, n_seeds),
                            .outputs = std::span(outputs.data(), outputs.size()),
                            .layers = std::span(layers.data(), layers.size()),
                            .restart = restart,
                            .tol = tol,
                            .max_sweeps = max_sweeps};
  const WalkReport report = run_released(n_threads, [&](Team& team) {
#ifdef REGNET_WITH_CUDA
    if (on_gpu) return cuda::random_walk(problem, out, team);
#endif
    return random_walk(problem, out, team);
  });
  return {report.n_sweeps, report.converged};
}

const Registration registration([](py::module_& module) {
  module.def("random_walk", solve, "transition"_a.noconvert(), "restarts"_a.noconvert(), py::kw_only(),
             "outputs"_a.noconvert(), "layers"_a.noconvert(), "scores"_a.noconvert(), "restart"_a, "tol"_a,
             "max_sweeps"_a, "on_gpu"_a, "n_threads"_a);
});

}  // namespace
}  // namespace regnet::bindings
