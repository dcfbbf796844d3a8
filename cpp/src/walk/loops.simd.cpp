#include "walk/loops.hpp"

#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

using walk::Readout;
using walk::Sweep;

constexpr Index kEdgesPerSum = 64;
constexpr Index kFewEdges = 20;  // rows this short tend to be local, and prefetching would only slow them
constexpr Index kNodesAhead = 128, kRowsAhead = 16;

template <class Real, int kBytes>
struct Panel {
  static constexpr int kPartBytes = kBytes < kVectorBytes ? kBytes : kVectorBytes;
  static constexpr int kParts = kBytes / kPartBytes, kWidth = kBytes / sizeof(Real);
  typedef Real Part __attribute__((vector_size(kPartBytes), may_alias));

  struct Row {
    Part parts[kParts] = {};
  };

  // Edges, and the values at their sources.
  struct Inflow {
    const std::int32_t* sources;
    const Real* weights;
    Real* values;
  };

  static Part* row(Real* values, Index node) { return reinterpret_cast<Part*>(values + node * kWidth); }

  static void prefetch(const void* start, int n_bytes = kBytes) {
    for (int line = 0; line < n_bytes; line += 64) __builtin_prefetch(static_cast<const char*>(start) + line);
  }

  // Two sums take turns, to hide the latency of an addition.
  template <bool kPrefetch>
  [[gnu::always_inline]] static Row short_sum(Inflow in, Index edge, Index end) {
    Row even, odd;
    const auto add = [&](Row& sum, Index at) {
      if (kPrefetch) prefetch(row(in.values, in.sources[at + walk::kEdgesAhead]));
      const Part* source = row(in.values, in.sources[at]);
      for (int p = 0; p < kParts; ++p) sum.parts[p] += in.weights[at] * source[p];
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
  [[gnu::noinline]] static void long_sum(Inflow in, Index edge, Index end, Row& out) {
    Row total, lost;
    for (; edge < end; edge += kEdgesPerSum) {
      const Row piece = short_sum<true>(in, edge, min(end, edge + kEdgesPerSum));
      for (int p = 0; p < kParts; ++p) {
        const Part term = piece.parts[p] + lost.parts[p], sum = total.parts[p] + term;
        lost.parts[p] = term - (sum - total.parts[p]);
        total.parts[p] = sum;
      }
    }
    out = total;
  }

  [[gnu::always_inline]] static Row sum(Inflow in, Index edge, Index end) {
    if (end - edge <= kFewEdges) return short_sum<false>(in, edge, end);
    if (end - edge <= kEdgesPerSum) return short_sum<true>(in, edge, end);
    Row stored, total;
    long_sum(in, edge, end, stored);
    for (int p = 0; p < kParts; ++p) total.parts[p] = stored.parts[p];  // keeps the other cases in registers
    return total;
  }

  template <bool kFirst>
  [[gnu::always_inline]] static Row next_change(const Sweep<Real>& sweep, Index node) {
    const walk::RowParts* edges = sweep.rows + node;
    const Part* old = row(sweep.changes, node);
    const Inflow own{sweep.sources, sweep.weights, sweep.changes};
    Row next = sum(own, edges->earlier, kFirst ? edges->later : edges[1].earlier);
    if constexpr (kFirst) {
      const Row outer =
          sum({sweep.sources, sweep.weights, sweep.scores}, sweep.outer[node], sweep.outer[node + 1]);
      for (int p = 0; p < kParts; ++p) next.parts[p] += outer.parts[p];
      if (node >= sweep.starts_begin && node < sweep.starts_end) {
        for (int p = 0; p < kParts; ++p) next.parts[p] += old[p];
      }
    }
    for (int p = 0; p < kParts; ++p) {
      next.parts[p] *= sweep.relaxation;
      if (!kFirst) next.parts[p] += (1 - sweep.relaxation) * old[p];
    }
    return next;
  }

  template <bool kFirst>
  static void sweep(const Sweep<Real>& given, Real* lane_measures) {
    const Sweep<Real> sweep = given;
    Row measure;
    for (Index node = sweep.begin; node < sweep.end; ++node) {
      const Index ahead = min(node + kNodesAhead, sweep.end - 1), edges_ahead = sweep.rows[ahead].earlier;
      prefetch(row(sweep.changes, ahead));
      prefetch(sweep.sources + edges_ahead, 64);
      prefetch(sweep.weights + edges_ahead, 64);
      const Row next = next_change<kFirst>(sweep, node);
      for (int p = 0; p < kParts; ++p) {
        row(sweep.changes, node)[p] = next.parts[p];
        const Part size = sweep.importance[node] * abs(next.parts[p]);
        measure.parts[p] = sweep.measure_largest ? max(measure.parts[p], size) : measure.parts[p] + size;
      }
      if (!sweep.kept[node]) continue;
      prefetch(row(sweep.scores, ahead));
      Part* scores = row(sweep.scores, node);
      for (int p = 0; p < kParts; ++p) scores[p] = kFirst ? next.parts[p] : scores[p] + next.parts[p];
    }
    for (int p = 0; p < kParts; ++p) {
      const Part part = measure.parts[p];
      __builtin_memcpy(lane_measures + p * kWidth / kParts, &part, kPartBytes);
    }
  }

  // Over-relaxation can leave a negligible score just below zero.
  template <class Out>
  static void read(const Readout& given, const Real* scores, Out* out) {
    const Readout readout = given;
    for (Index row = 0; row < readout.n_rows; ++row) {
      double sums[kWidth] = {};
      for (Index at = readout.offsets[row]; at < readout.offsets[row + 1]; ++at) {
        const Real* source = scores + Index(readout.columns[at]) * kWidth;
        for (int lane = 0; lane < kWidth; ++lane) sums[lane] += readout.values[at] * source[lane];
      }
      const auto value = [&](Index lane) { return Out(max(sums[lane], 0.0) * readout.lane_scales[lane]); };
      Out* __restrict to = out + row * readout.row_step;
      if (readout.lane_step == 1 && readout.n_lanes == kWidth) {
        prefetch(out + min(row + kRowsAhead, readout.n_rows - 1) * readout.row_step,
                 kWidth * sizeof(Out) + 1);
        for (int lane = 0; lane < kWidth; ++lane) to[lane] = value(lane);
      } else {
        for (Index lane = 0; lane < readout.n_lanes; ++lane) to[lane * readout.lane_step] = value(lane);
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
