#pragma once

#include "dispatch.hpp"

namespace regnet {

// Of differences from one of the values, so that those of a constant line are exactly zero.
struct Moments {
  double sum, squares;
};

// clang-format off
REGNET_FOR_EACH_ISA(
    bool log_row(const float* scores, Index n, float* logs);
    Moments row_moments(const float* logs, Index n);
    void add_to_columns(const float* logs, const float* first_row, Index n, double* sums, double* squares);
    void mix_z_scores(float* logs, Index n, float mean, float scale, const float* means, const float* scales);)
// clang-format on

}  // namespace regnet
