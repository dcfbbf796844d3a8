#pragma once

#include <array>

#include "lasso/loops.hpp"
#include "regnet/buffer.hpp"

namespace regnet::lasso {

// Anderson's acceleration of x <- F(x): the next x mixes the last results so that their residuals cancel.
class Anderson {
 public:
  Anderson(Index length, const Loops& loops);

  void forget() { n_seen_ = 0; }

  // Given F(x), and F(x) - x as the residual, sets x to the next point to try.
  void advance(const double* result, const double* residual, double* x);

 private:
  static constexpr int kMemory = 8;
  using Vector = std::array<double, kMemory>;

  Vector mixture(int n) const;

  Index length_;
  Loops loops_;
  Index n_seen_ = 0;
  double smallest_ = 0;                     // squared residual since the last forget()
  Buffer<double> results_, residuals_;      // (kMemory, length), overwritten in turn
  std::array<Vector, kMemory> overlaps_{};  // of the residuals
};

}  // namespace regnet::lasso
