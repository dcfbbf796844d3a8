#pragma once

#include <span>
#include <vector>

#include "lasso/loops.hpp"
#include "regnet/buffer.hpp"
#include "regnet/fused_lasso.hpp"

namespace regnet::lasso {

// lambda2 * coupling, as what every pair shares plus a sparse rest. A product with it is then linear in the
// number of states, both for a chain and for states that are all tied alike.
struct Ties {
  struct Extra {
    Index state;
    double strength;
  };
  double shared = 0;
  std::vector<std::vector<Extra>> extra;  // for each state
  std::vector<double> strength;           // (states, states), zero on the diagonal

  explicit Ties(const LassoProblem& problem);
  Index n_states() const { return std::ssize(extra); }
  bool any() const;

  // total = the sum of the states' rows of w, which is (states, length).
  void sum_states(const double* w, Index length, double* total) const;
  // out = base + sum_j strength[state][j] * w[j], given the total of w.
  void pull(Index state, const double* base, const double* w, const double* total, Index length,
            double* out) const;
};

// H = blockdiag(blocks) - ties (x) I, as a view. Coordinate state * stride + feature stands for one weight.
struct Hessian {
  const double* blocks;  // (states, features, stride)
  const Ties* ties;      // null for a single block
  Index n_states, n_features, stride;
  Loops loops;

  Index length() const { return n_states * stride; }
  Index n_weights() const { return n_states * n_features; }
  const double* row(Index state, Index feature) const {
    return blocks + (state * n_features + feature) * stride;
  }
  Hessian block(Index state) const { return {row(state, 0), nullptr, 1, n_features, stride, loops}; }

  // out -= H x, for any number of zeros in x. `total` is scratch space of one stride.
  void subtract_product(const double* x, double* out, double* total) const;
  // out -= block(state) x, where x and out belong to that state.
  void subtract_block_product(Index state, const double* x, double* out) const;
};

// Holds what a Hessian points to. Each block is G_k + (ridge + the state's total tie) I.
class HessianStorage {
 public:
  HessianStorage(const LassoProblem& problem, Team& team);
  HessianStorage(const HessianStorage&) = delete;
  const Hessian& view() const { return view_; }

 private:
  Ties ties_;
  Buffer<double> blocks_;
  Hessian view_;
};

}  // namespace regnet::lasso
