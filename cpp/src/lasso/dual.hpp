#pragma once

#include <mutex>
#include <optional>

#include "lasso/free_set.hpp"
#include "lasso/target.hpp"

namespace regnet::lasso {

// The inverse of a small Hessian, made when a target first asks for it, and shared by all threads.
class LazyInverse {
 public:
  explicit LazyInverse(const Hessian& hessian) : hessian_(hessian) {}

  // One block over all of the Hessian's coordinates; null if the Hessian is large or nearly singular.
  const Hessian* get();

 private:
  void invert();

  Hessian hessian_;
  std::once_flag once_;
  Buffer<double> values_;
  std::optional<Hessian> inverse_;
};

// The dual active-set method: minimise (c - u)' inverse(H) (c - u) over |u| <= threshold. The free
// coordinates are those whose weight inverse(H) (c - u) is zero, so it is quick when few are.
class Dual {
 public:
  Dual(const Hessian& hessian, const Hessian& inverse, Team& team);

  // Returns true with the target's weights solved, or false with them untouched if many look to be zero.
  bool solve(Target& target);

 private:
  bool start(const Target& target);
  Index most_wrong_sign() const;
  void admit(Index coordinate, double bound, double slope);
  void descend();
  void correct(const double* gradient);

  Hessian hessian_, inverse_;
  Team& team_;
  FreeSet free_;
  double threshold_ = 0;
  Buffer<double> dual_, weights_, change_;
  Buffer<double> applied_;  // the dual values that weights_ stands for
  Buffer<double> scale_;    // makes wrong signs comparable; zero for members and padding
};

}  // namespace regnet::lasso
