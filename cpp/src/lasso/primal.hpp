#pragma once

#include <utility>
#include <vector>

#include "lasso/free_set.hpp"
#include "lasso/target.hpp"

namespace regnet::lasso {

// The primal active-set method: the nonzero weights are free to move, each keeping its sign.
class Primal {
 public:
  Primal(const Hessian& hessian, Team& team);

  // Takes on the target's coordinates from `offset` on, starting at its weights, which it then changes in
  // place.
  void start(Target& target, Index offset);

  // Minimises for the linear term `cross`, which may differ from call to call. Returns false, to be called
  // again or not, once more than `max_support` weights are nonzero.
  bool solve(const double* cross, Index max_support);

  Index support() const { return free_.size(); }
  const double* gradient() const { return gradient_.data(); }

 private:
  double slope(const FreeSet::Member& member) const;
  double largest_slope() const;
  void update_gradient();
  void list_candidates(double slack);
  bool admit_candidates(double slack);
  double admit(Index coordinate, double sign, double slope);
  void descend();

  Hessian hessian_;
  Team& team_;
  FreeSet free_;
  double threshold_ = 0;
  double slack_ = 0;  // the excess over the threshold that is let pass
  double* weights_ = nullptr;
  Buffer<double> cross_, gradient_, total_, excess_, factors_;
  std::vector<const double*> rows_;
  Buffer<double> bound_;                              // the target's, but infinite for members
  std::vector<std::pair<double, Index>> candidates_;  // excess over the bound, and coordinate
};

}  // namespace regnet::lasso
