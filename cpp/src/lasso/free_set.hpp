#pragma once

#include <vector>

#include "lasso/hessian.hpp"

namespace regnet::lasso {

// The coordinates that an active-set method lets move, each in its own interval, and Newton's step for them.
//
// It keeps a square J with J J' = inverse(H[members, members]). Unlike the triangular solves and rotations of
// a Cholesky factor, each update of J is a matrix-vector product or one reflection, with no serial chain.
class FreeSet {
 public:
  struct Member {
    Index coordinate, state, feature;
    double low, high;
  };

  explicit FreeSet(const Hessian& hessian) : hessian_(hessian) { reserve(kPadding); }

  Index size() const { return std::ssize(members_); }
  const std::vector<Member>& members() const { return members_; }
  void clear();

  // Names the coordinate that the next `add` frees. Returns H[coordinate, members] . x[members].
  double propose(Index coordinate, const double* x);

  // Frees the proposed coordinate, along which the objective falls at `slope`, and sets the step as if the
  // others were at their minimum. Returns its squared pivot as a share of its diagonal: near zero if it is
  // redundant.
  double add(double low, double high, double slope);

  // Undoes the `add` just made.
  void remove_last();

  // Sets the step to Newton's, for an objective that falls at slope(member) along each member.
  template <class Slope>
  void aim(Slope slope) {
    for (Index i = 0; i < size(); ++i) column_[i] = slope(members_[i]);
    hessian_.loops.project(factor(), column_.data(), inner_.data(), step_.data());
  }

  // Takes the step in x. A member that meets an end of its interval stays there and leaves the set, and the
  // others go on to their own minimum. Returns the coordinates that left.
  const std::vector<Index>& descend(double* x);

  // The column of J with this number.
  const double* factor_column(Index k) const { return &factor_[k * stride_]; }

 private:
  Columns factor() { return {factor_.data(), stride_, size(), full_rows_}; }
  void reserve(Index capacity);
  void remove(Index position);

  Hessian hessian_;
  std::vector<Member> members_;
  std::vector<Index> left_;
  Member proposed_{};
  Index capacity_ = 0, stride_ = 0, full_rows_ = 0;
  Buffer<double> factor_;  // zero outside the members' rows and columns
  Buffer<double> step_, column_, inner_, outer_;
};

}  // namespace regnet::lasso
