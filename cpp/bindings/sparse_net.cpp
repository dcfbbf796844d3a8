#include "regnet/sparse_net.hpp"

#include "bindings.hpp"

namespace regnet::bindings {
namespace {

SparseNet view(const Array<Index>& offsets, const Array<std::int32_t>& sources, const Array<float>& weights,
               const Array<float>& floors, const Array<float>& inputs) {
  require_shape(offsets, {floors.size() + 1});
  require_shape(weights, {sources.size()});
  require_shape(inputs, {inputs.shape(0), inputs.shape(1)});
  return {inputs.shape(0), floors.size(), sources.size(), offsets.data(), sources.data(), floors.data()};
}

Array<float> run(const Array<Index>& offsets, const Array<std::int32_t>& sources, const Array<float>& weights,
                 const Array<float>& floors, const Array<float>& inputs) {
  const SparseNet net = view(offsets, sources, weights, floors, inputs);
  const Index n_samples = inputs.shape(1);
  Array<float> outputs(n_samples);
  float* const out = outputs.mutable_data();
  run_released(1, [&](Team&) { run_sparse_net(net, weights.data(), inputs.data(), n_samples, out); });
  return outputs;
}

Array<float> train(const Array<Index>& offsets, const Array<std::int32_t>& sources, const Array<float>& start,
                   const Array<float>& floors, const Array<float>& inputs, const Array<float>& targets,
                   const Array<float>& scales, float penalty, float rate, Index n_steps) {
  const SparseNet net = view(offsets, sources, start, floors, inputs);
  const Index n_samples = inputs.shape(1);
  require_shape(targets, {n_samples});
  require_shape(scales, {net.n_weights});
  const SparseNetTraining training{scales.data(), penalty, rate, n_steps};
  Array<float> weights(net.n_weights, start.data());
  float* const out = weights.mutable_data();
  run_released(1, [&](Team& team) {
    train_sparse_net(net, training, inputs.data(), targets.data(), n_samples, out, team);
  });
  return weights;
}

const Registration registration([](py::module_& module) {
  module.def("run_sparse_net", run, "offsets"_a.noconvert(), "sources"_a.noconvert(), "weights"_a.noconvert(),
             "floors"_a.noconvert(), "inputs"_a.noconvert());
  module.def("train_sparse_net", train, "offsets"_a.noconvert(), "sources"_a.noconvert(),
             "start"_a.noconvert(), "floors"_a.noconvert(), "inputs"_a.noconvert(), "targets"_a.noconvert(),
             "scales"_a.noconvert(), "penalty"_a, "rate"_a, "n_steps"_a);
});

}  // namespace
}  // namespace regnet::bindings
