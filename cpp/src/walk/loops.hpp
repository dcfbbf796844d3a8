// The inner loops of the walk. A panel holds several walks side by side, one in each lane of a node's row.
#pragma once

#include <cstdint>

#include "dispatch.hpp"

namespace regnet::walk {

// The same on every instruction set, because a panel's walks all stop together.
inline constexpr int kWidePanelBytes = 128, kNarrowPanelBytes = 32;

// Where a node's incoming edges begin: those from earlier stages, then those from earlier nodes of its own
// stage, then the rest, which end where the next node's begin.
struct RowParts {
  Index outer, earlier, later;
};

template <class Real>
struct SweepArrays {
  const RowParts* rows;
  const std::int32_t* sources;
  const Real* weights;
  const Real* importance;  // for each node; null to measure the largest change instead of the weighted sum
  Real* scores;            // (nodes, lanes)
  Real* inflow;            // (nodes of the stage, lanes)
};

// Takes the sparse matrix (offsets, columns, values) times the panel, scales each lane, and
// stores entry (row, lane) at out[row * row_step + lane * lane_step].
struct Readout {
  const Index* offsets;
  const std::int32_t* columns;
  const double* values;
  const double* lane_scales;
  Index n_rows, n_lanes, row_step, lane_step;
};

template <class Real>
struct Loops {
  // Gauss-Seidel over the nodes [begin, end) of a stage, which also measures each lane's change. The first
  // sweep finds the restart masses in `scores`, and sets `inflow` for the others.
  using Sweep = void (*)(const SweepArrays<Real>& arrays, Index begin, Index end, Real* change);
  Sweep first_sweep, sweep;
  void (*read_floats)(const Readout& readout, const Real* scores, float* out);
  void (*read_doubles)(const Readout& readout, const Real* scores, double* out);
};

}  // namespace regnet::walk

namespace regnet {
REGNET_FOR_EACH_ISA(template <class Real> walk::Loops<Real> walk_loops(int panel_bytes);)
}
