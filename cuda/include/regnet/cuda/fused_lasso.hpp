#pragma once

#include "regnet/fused_lasso.hpp"

namespace regnet::cuda {

// regnet::fused_lasso with the block coordinate descent on the GPU. The automatic solver descends first, and
// leaves the targets that are slow to converge to the CPU's active set.
void fused_lasso(const LassoProblem& problem, LassoSolver solver, LassoSolution solution, Team& team);

}  // namespace regnet::cuda
