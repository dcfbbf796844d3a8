#pragma once

#include "regnet/fused_lasso.hpp"

namespace regnet::lasso {

// The gap proves nothing unless the problem is convex. Throws std::invalid_argument unless each Gram matrix
// is symmetric and positive semi-definite, up to the rounding of sums in float32.
void require_convex(const LassoProblem& problem, Team& team);

}  // namespace regnet::lasso
