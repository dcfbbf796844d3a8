#pragma once

#include <limits>

#include "lasso/hessian.hpp"
#include "lasso/rules.hpp"

namespace regnet::lasso {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// One target's problem and weights, in the coordinates of a Hessian.
struct Target {
  Buffer<double> cross;
  Buffer<double> bound;  // on |gradient|: the threshold, or infinity where the weight must stay zero
  Buffer<double> weights;
  Buffer<double> gradient;  // cross - H weights, as of the last certificate
  double energy = 0;
  double threshold;  // half of lambda1
  double tol;

  Target(const LassoProblem& problem, const Hessian& hessian)
      : cross(hessian.length()),
        bound(hessian.length(), kInfinity),
        weights(hessian.length()),
        gradient(hessian.length()),
        threshold(problem.lambda1 / 2),
        tol(problem.tol),
        total_(hessian.stride) {}

  // The relative gap, taking `gradient` on trust.
  double gap() const {
    Certificate certificate;
    for (Index i = 0; i < std::ssize(weights); ++i) {
      certificate.add(weights[i], cross[i], gradient[i], bound[i] < kInfinity);
    }
    return certificate.relative_gap(energy, threshold);
  }

  // The relative gap, from the weights alone.
  double certify(const Hessian& hessian) {
    gradient = cross;
    hessian.subtract_product(weights.data(), gradient.data(), total_.data());
    return gap();
  }

 private:
  Buffer<double> total_;
};

}  // namespace regnet::lasso
