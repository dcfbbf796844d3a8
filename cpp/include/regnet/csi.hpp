#pragma once

#include "regnet/team.hpp"

namespace regnet {

inline constexpr Index kMaxCsiSize = 32767;

// The connection specificity index of a symmetric n x n matrix, of which the upper triangle is used:
//
//   out[i, j] = #{h : corr[i, h] < corr[i, j] - margin and corr[j, h] < corr[i, j] - margin} / n
//
// `out` must not overlap `corr`. Throws std::invalid_argument as check_csi_input does.
void csi(const double* corr, Index n, double margin, double* out, Team& team);

struct ValueRange {
  double low, high;
};

// Throws std::invalid_argument unless corr is finite and symmetric, and 1 <= n <= kMaxCsiSize.
ValueRange check_csi_input(const double* corr, Index n, double margin, Team& team);

}  // namespace regnet
