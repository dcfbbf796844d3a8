#pragma once

#include "regnet/factorize.hpp"

namespace regnet::cuda {

// regnet::factorize, with as many fits at a time as the device can hold beside the effects.
void factorize(const PackedEffects& effects, std::span<Factorization> fits, const FactorizeOptions& options,
               Team& team);

}  // namespace regnet::cuda
