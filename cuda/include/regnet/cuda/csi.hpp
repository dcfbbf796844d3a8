#pragma once

#include "regnet/csi.hpp"

namespace regnet::cuda {

// regnet::csi of n_matrices consecutive matrices, as many at a time as the device can hold.
void csi(const double* corr, Index n_matrices, Index n, double margin, double* out, Team& team);

}  // namespace regnet::cuda
