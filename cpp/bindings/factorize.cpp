#include "regnet/factorize.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <atomic>

#include "bindings.hpp"
#ifdef REGNET_WITH_CUDA
#include "regnet/cuda/factorize.hpp"
#endif

namespace regnet::bindings {
namespace {

using Start = std::pair<Array<double>, Array<double>>;
using SavedGroup = std::tuple<Array<std::int32_t>, Array<float>, double>;
using SavedEffects = std::pair<Index, std::vector<SavedGroup>>;

template <class T>
void append(PackedEffects& effects, const Array<T>& matrices, int n_threads) {
  const Index n_groups = matrices.shape(0);
  require_shape(matrices, {n_groups, effects.n_tfs, effects.n_tfs});
  run_released(n_threads, [&, data = matrices.data()](Team& team) { effects.append(data, n_groups, team); });
}

SavedEffects save(const PackedEffects& effects) {
  SavedEffects saved{effects.n_tfs, {}};
  for (const auto& group : effects.groups) {
    saved.second.emplace_back(Array<std::int32_t>(group.size(), group.members.data()),
                              Array<float>(std::ssize(group.panels), group.panels.data()), group.energy);
  }
  return saved;
}

PackedEffects restore(const SavedEffects& saved) {
  PackedEffects effects{saved.first, {}};
  for (const auto& [members, panels, energy] : saved.second) {
    effects.groups.push_back({{members.data(), members.data() + members.size()},
                              {panels.data(), panels.data() + panels.size()},
                              energy});
  }
  return effects;
}

py::list factorize_starts(const PackedEffects& effects, const std::vector<Start>& starts, Index max_iter,
                          double tol, int n_threads, [[maybe_unused]] bool cuda,
                          const py::function& progress) {
  std::vector<Factorization> fits;
  for (const auto& [x, a] : starts) {
    fits.push_back({x.shape(1), {x.data(), x.data() + x.size()}, {a.data(), a.data() + a.size()}});
  }
  std::atomic<Index> n_stopped = 0;
  const FactorizeOptions options{max_iter, tol, [&] { ++n_stopped; }};
  const auto work = [&](Team& team) {
#ifdef REGNET_WITH_CUDA
    if (cuda) return cuda::factorize(effects, fits, options, team);
#endif
    factorize(effects, fits, options, team);
  };
  run_released(n_threads, work, [&] { progress(n_stopped.load()); });

  py::list results;
  for (const auto& fit : fits) {
    results.append(py::make_tuple(Array<double>({effects.n_tfs, fit.n_modules}, fit.x.data()),
                                  Array<double>({effects.n_groups(), fit.n_modules}, fit.a.data()), fit.loss,
                                  fit.n_iter, fit.converged));
  }
  return results;
}

const Registration registration([](py::module_& module) {
  py::class_<PackedEffects>(module, "PackedEffects")
      .def(py::init<Index>(), "n_tfs"_a)
      .def("append", append<float>, "matrices"_a.noconvert(), "n_threads"_a)
      .def("append", append<double>, "matrices"_a.noconvert(), "n_threads"_a)
      .def_readonly("n_tfs", &PackedEffects::n_tfs)
      .def_property_readonly("n_groups", &PackedEffects::n_groups)
      .def_property_readonly("energy", &PackedEffects::energy)
      .def(py::pickle(&save, &restore));
  module.def("factorize", factorize_starts, "effects"_a, "starts"_a.noconvert(), py::kw_only(), "max_iter"_a,
             "tol"_a, "n_threads"_a, "cuda"_a, "progress"_a);
});

}  // namespace
}  // namespace regnet::bindings
