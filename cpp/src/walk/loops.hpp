// The inner loops of the walk. A panel holds several walks side by side, one in each lane of a node's row.
#pragma once

#include <cstdint>

#include "dispatch.hpp"

namespace regnet::walk {

// The same on every instruction set, because a panel's walks all stop together.
inline constexpr int kWidePanelBytes = 128, kNarrowPanelBytes = 32;

// The sources have this many zeros after their end, for prefetching to read.
inline constexpr Index kEdgesAhead = 24;

// Where a node's edges from its own stage begin: those from earlier nodes, then the rest, which end where the
// next node's begin.
struct RowParts {
  Index earlier, later;
};

// A sweep over the nodes [begin, end) of a stage. It passes on the changes of the last sweep, not the scores:
// they shrink without meeting a floor of rounding, and only some nodes need their sum.
template <class Real>
struct Sweep {
  const RowParts* rows;
  const Index* outer;  // offsets of the edges from earlier stages
  const std::int32_t* sources;
  const Real* weights;
  const std::uint8_t* kept;  // whether a node's score is read after its stage
  const Real* importance;    // of a node's change
  bool measure_largest;      // of importance * |change|; else their sum is measured
  Real relaxation;
  Real *scores, *changes;  // (nodes, lanes)
  Index begin, end;
  Index starts_begin, starts_end;  // the nodes for which the first sweep finds a starting mass in `changes`
};

// Takes the sparse matrix (offsets, columns, values) times the panel, scales each lane, and stores entry
// (row, lane) at out[row * row_step + lane * lane_step].
struct Readout {
  const Index* offsets;
  const std::int32_t* columns;
  const double* values;
  const double* lane_scales;
  Index n_rows, n_lanes, row_step, lane_step;
};

template <class Real>
struct Loops {
  void (*first_sweep)(const Sweep<Real>& sweep, Real* lane_measures);
  void (*next_sweep)(const Sweep<Real>& sweep, Real* lane_measures);
  void (*read_floats)(const Readout& readout, const Real* scores, float* out);
  void (*read_doubles)(const Readout& readout, const Real* scores, double* out);
};

}  // namespace regnet::walk

namespace regnet {
REGNET_FOR_EACH_ISA(template <class Real> walk::Loops<Real> walk_loops(int panel_bytes);)
}
