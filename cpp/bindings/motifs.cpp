#include "regnet/motifs.hpp"

#include "bindings.hpp"

namespace regnet::bindings {
namespace {

Array<Index> sum_sites(const Array<std::uint8_t>& bases, const Array<Index>& sequence_offsets,
                       const Array<std::int16_t>& scores, const Array<Index>& motif_offsets,
                       const Array<Index>& thresholds, int n_threads) {
  const Sequences sequences{bases.data(), sequence_offsets.data(), sequence_offsets.size() - 1};
  const Motifs motifs{scores.data(), motif_offsets.data(), thresholds.data(), thresholds.size()};
  require_shape(motif_offsets, {motifs.count + 1});
  require_shape(bases, {sequence_offsets.at(sequences.count)});
  require_shape(scores, {motif_offsets.at(motifs.count), 4});
  Array<Index> sums({sequences.count, motifs.count});
  Index* const out = sums.mutable_data();
  run_released(n_threads, [&](Team& team) { sum_motif_sites(sequences, motifs, out, team); });
  return sums;
}

const Registration registration([](py::module_& module) {
  module.def("sum_motif_sites", sum_sites, "bases"_a.noconvert(), "sequence_offsets"_a.noconvert(),
             "scores"_a.noconvert(), "motif_offsets"_a.noconvert(), "thresholds"_a.noconvert(),
             "n_threads"_a);
});

}  // namespace
}  // namespace regnet::bindings
