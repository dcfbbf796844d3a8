// The outer loop of factorize, which the CPU and the GPU share.
#pragma once

#include <span>
#include <vector>

#include "regnet/factorize.hpp"

namespace regnet {

// A batch of fits on one device. `running` holds the positions, within the batch, of those not yet stopped.
class FactorizeBatch {
 public:
  virtual ~FactorizeBatch() = default;
  // Forms the products of the current factors, and writes each running fit's loss less the effects' energy.
  virtual void evaluate(std::span<const int> running, std::span<double> losses) = 0;
  // Takes one step from those products.
  virtual void advance(std::span<const int> running) = 0;
  // Copies out the factors.
  virtual void read(std::span<Factorization> fits) = 0;
};

void check_starts(const PackedEffects& effects, std::span<const Factorization> fits);

// Runs of consecutive fits, each ending with the fit that brings it to `enough_columns` modules.
std::vector<std::span<Factorization>> split_into_batches(std::span<Factorization> fits, Index enough_columns);

void iterate(FactorizeBatch& batch, double energy, std::span<Factorization> fits,
             const FactorizeOptions& options, Team& team);

}  // namespace regnet
