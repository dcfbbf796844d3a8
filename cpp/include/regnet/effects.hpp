#pragma once

#include <cstdint>
#include <vector>

#include "regnet/buffer.hpp"
#include "regnet/team.hpp"

namespace regnet {

inline constexpr Index kPanelRows = 16;

// One group's symmetric matrix C without its silent (all-zero) TFs, in float32.
struct PackedGroup {
  // The TFs kept. The list is padded to a multiple of kPanelRows with n_tfs, which stands for a zero row.
  std::vector<std::int32_t> members;
  // panels[(p * size() + j) * kPanelRows + r] = C[members[j], members[p * kPanelRows + r]]
  Buffer<float> panels;
  double energy = 0;  // the sum of squares

  Index size() const { return std::ssize(members); }
};

// The input of factorize, packed once for any number of starts.
struct PackedEffects {
  Index n_tfs = 0;
  std::vector<PackedGroup> groups = {};

  // Appends n_groups row-major n_tfs x n_tfs matrices; T is float or double.
  // Throws std::invalid_argument unless each is symmetric, non-negative and finite in float32.
  template <class T>
  void append(const T* matrices, Index n_groups, Team& team);

  Index n_groups() const { return std::ssize(groups); }
  double energy() const;
};

}  // namespace regnet
