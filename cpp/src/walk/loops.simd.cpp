#include "walk/loops.hpp"

#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

using walk::Readout;
using walk::SweepArrays;

constexpr Index kEdgesPerSum = 64;

template <class Real, int kBytes>
struct Panel {
  static constexpr int kPartBytes = kBytes < kVectorBytes ? kBytes : kVectorBytes;
  static constexpr int kParts = kBytes / kPartBytes, kWidth = kBytes / sizeof(Real);
  typedef Real Part __attribute__((vector_size(kPartBytes), may_alias));

  struct Row {
    Part parts[kParts] = {};
  };

  static Part* row(Real* values, Index node) { return reinterpret_cast<Part*>(values + node * kWidth); }

  // Two sums take turns, to hide the latency of an addition.
  [[gnu::always_inline]] static Row short_sum(const SweepArrays<Real>& arrays, Index edge, Index end) {
    Row even, odd;
    const auto add = [&](Row& sum, Index at) {
      const Part* source = row(arrays.scores, arrays.sources[at]);
      for (int p = 0; p < kParts; ++p) sum.parts[p] += arrays.weights[at] * source[p];
    };
    for (; edge + 1 < end; edge += 2) {
      add(even, edge);
      add(odd, edge + 1);
    }
    if (edge < end) add(even, edge);
    for (int p = 0; p < kParts; ++p) even.parts[p] += odd.parts[p];
    return even;
  }

  // A plain float sum over a hub's edges would lose more than the tolerance, so its pieces are compensated.
  [[gnu::noinline]] static void long_sum(const SweepArrays<Real> arrays, Index edge, Index end, Row& out) {
    Row total, lost;
    for (; edge < end; edge += kEdgesPerSum) {
      const Row piece = short_sum(arrays, edge, min(end, edge + kEdgesPerSum));
      for (int p = 0; p < kParts; ++p) {
        const Part term = piece.parts[p] + lost.parts[p], sum = total.parts[p] + term;
        lost.parts[p] = term - (sum - total.parts[p]);
        total.parts[p] = sum;
      }
    }
    out = total;
  }

  [[gnu::always_inline]] static void add_edges(const SweepArrays<Real>& arrays, Index edge, Index end,
                                               const Part* base, Part* out) {
    if (end - edge > kEdgesPerSum) [[unlikely]] {
      Row sum;
      long_sum(arrays, edge, end, sum);
      for (int p = 0; p < kParts; ++p) out[p] = base[p] + sum.parts[p];
    } else {
      const Row sum = short_sum(arrays, edge, end);
      for (int p = 0; p < kParts; ++p) out[p] = base[p] + sum.parts[p];
    }
  }

  // Scores only rise on the way to the solution. Holding them to that ends the iteration even where rounding
  // keeps it from the tolerance.
  template <bool kFirst>
  static void sweep(const SweepArrays<Real>& given, Index begin, Index end, Real* change) {
    const SweepArrays<Real> arrays = given;
    Row measure;
    for (Index node = begin; node < end; ++node) {
      const walk::RowParts* edges = arrays.rows + node;
      Part* scores = row(arrays.scores, node);
      Part* inflow = row(arrays.inflow, node - begin);
      Part next[kParts];
      if constexpr (kFirst) add_edges(arrays, edges->outer, edges->earlier, scores, inflow);
      add_edges(arrays, edges->earlier, kFirst ? edges->later : edges[1].outer, inflow, next);
      const Real* importance = arrays.importance;
      for (int p = 0; p < kParts; ++p) {
        const Part old = kFirst ? Part{} : scores[p];
        const Part rise = (scores[p] = max(next[p], old)) - old;
        measure.parts[p] =
            importance ? measure.parts[p] + importance[node] * rise : max(measure.parts[p], rise);
      }
    }
    __builtin_memcpy(change, &measure, kBytes);
  }

  template <class Out>
  static void read(const Readout& given, const Real* scores, Out* out) {
    const Readout readout = given;
    for (Index row = 0; row < readout.n_rows; ++row) {
      double sums[kWidth] = {};
      for (Index at = readout.offsets[row]; at < readout.offsets[row + 1]; ++at) {
        const Real* source = scores + Index(readout.columns[at]) * kWidth;
        for (int lane = 0; lane < kWidth; ++lane) sums[lane] += readout.values[at] * source[lane];
      }
      Out* __restrict to = out + row * readout.row_step;
      if (readout.lane_step == 1 && readout.n_lanes == kWidth) {
        for (int lane = 0; lane < kWidth; ++lane) to[lane] = Out(sums[lane] * readout.lane_scales[lane]);
        continue;
      }
      for (Index lane = 0; lane < readout.n_lanes; ++lane) {
        to[lane * readout.lane_step] = Out(sums[lane] * readout.lane_scales[lane]);
      }
    }
  }

  static walk::Loops<Real> loops() { return {sweep<true>, sweep<false>, read<float>, read<double>}; }
};

}  // namespace

template <class Real>
walk::Loops<Real> walk_loops(int panel_bytes) {
  return panel_bytes == walk::kWidePanelBytes ? Panel<Real, walk::kWidePanelBytes>::loops()
                                              : Panel<Real, walk::kNarrowPanelBytes>::loops();
}

template walk::Loops<float> walk_loops(int);
template walk::Loops<double> walk_loops(int);

}  // namespace regnet::REGNET_ISA
