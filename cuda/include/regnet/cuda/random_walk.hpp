#pragma once

#include "regnet/random_walk.hpp"

namespace regnet::cuda {

// regnet::random_walk with the sweeps on the GPU, for as many seeds at a time as it can hold.
WalkReport random_walk(const WalkProblem& problem, WalkScores scores, Team& team);

}  // namespace regnet::cuda
