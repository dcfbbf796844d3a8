#pragma once

namespace regnet {

// Mirrored entries may differ by this share of a matrix's largest magnitude: float32 rounding passes.
inline constexpr double kSymmetryTolerance = 1e-5;

}  // namespace regnet
