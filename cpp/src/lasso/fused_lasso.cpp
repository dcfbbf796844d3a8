// Chains the solvers: each takes the targets that those before it left uncertified.
#include "regnet/fused_lasso.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "lasso/convexity.hpp"
#include "lasso/descent.hpp"
#include "lasso/exact.hpp"

namespace regnet {
namespace lasso {
namespace {

constexpr int kMaxSweeps = 100'000;
constexpr int kSweepsBeforeExact = 500;
constexpr double kUsefulStartGap = 0.01;  // further off, a descent's weights are too dense to start from
constexpr Index kTargetsPerTask = 8;      // they share the cache lines of cross and weights
constexpr Index kThreadedWork = 1 << 12;  // weights in all, below which starting a thread does not pay

class Chain {
 public:
  Chain(const LassoProblem& problem, LassoSolution solution, Team& team)
      : problem_(problem), solution_(solution), team_(team), storage_(problem, team), inverse_(hessian()) {
    std::fill_n(solution.gap, problem.n_targets, kInfinity);
  }

  void solve_exactly(Index max_support) {
    struct Worker {
      Target target;
      ExactSolver solver;
    };
    const std::vector<Index> targets = pending();
    const Index n = std::ssize(targets);
    const Index size = n * hessian().length() < kThreadedWork
                           ? kThreadedWork
                           : std::clamp<Index>(n / (4 * team_.size()), 1, kTargetsPerTask);
    std::vector<std::unique_ptr<Worker>> workers(std::min<Index>(team_.size(), n));
    team_.for_each(ceil_div(n, size), [&](Index task, int id) {
      auto& worker = workers[id];
      if (!worker) worker.reset(new Worker{{problem_, hessian()}, {hessian(), inverse_, max_support, team_}});
      for (Index i = task * size; i < std::min(n, (task + 1) * size); ++i) {
        read(targets[i], worker->target);
        solution_.gap[targets[i]] = worker->solver.solve(worker->target);
        write(targets[i], worker->target);
      }
    });
  }

  void descend(const std::function<void(const Descent&, Team&)>& device, int max_sweeps, bool impatient) {
    const std::vector<Index> targets = pending();
    if (targets.empty()) return;
    device({problem_, hessian(), step_sizes(hessian(), team_), targets, max_sweeps, impatient, solution_},
           team_);
  }

  void forget_poor_starts() {
    for (const Index target : pending()) {
      if (solution_.gap[target] < kUsefulStartGap) continue;
      for (Index row = 0; row < hessian().n_weights(); ++row) {
        solution_.weights[row * problem_.n_targets + target] = 0;
      }
    }
  }

 private:
  const Hessian& hessian() const { return storage_.view(); }

  std::vector<Index> pending() const {
    std::vector<Index> targets;
    for (Index target = 0; target < problem_.n_targets; ++target) {
      if (solution_.gap[target] > problem_.tol) targets.push_back(target);
    }
    return targets;
  }

  void read(Index column, Target& target) const {
    target.energy = problem_.energy[column];
    for (Index state = 0, from = column; state < problem_.n_states; ++state) {
      for (Index feature = 0; feature < problem_.n_features; ++feature, from += problem_.n_targets) {
        const Index at = state * hessian().stride + feature;
        const bool allowed = !problem_.allowed || problem_.allowed[feature * problem_.n_targets + column];
        target.cross[at] = problem_.cross[from];
        target.weights[at] = solution_.weights[from];
        target.bound[at] = allowed ? target.threshold : kInfinity;
      }
    }
  }

  void write(Index column, const Target& target) const {
    for (Index state = 0, to = column; state < problem_.n_states; ++state) {
      for (Index feature = 0; feature < problem_.n_features; ++feature, to += problem_.n_targets) {
        const double weight = target.weights[state * hessian().stride + feature];
        if (solution_.weights[to] != weight) solution_.weights[to] = weight;  // threads share cache lines
      }
    }
  }

  const LassoProblem& problem_;
  LassoSolution solution_;
  Team& team_;
  HessianStorage storage_;
  LazyInverse inverse_;
};

void run_chain(const std::function<void(const Descent&, Team&)>& descend, bool exact_first,
               const LassoProblem& problem, LassoSolver solver, LassoSolution solution, Team& team) {
  require_convex(problem, team);
  Chain chain(problem, solution, team);
  if (solver == LassoSolver::bcd) return chain.descend(descend, kMaxSweeps, false);
  if (solver == LassoSolver::automatic) {
    // An active set costs the cube of its size, and a sweep the square of the number of features.
    if (exact_first)
      chain.solve_exactly(std::max(192, int(std::cbrt(20.0 * problem.n_features * problem.n_features))));
    chain.descend(descend, kSweepsBeforeExact, true);
    chain.forget_poor_starts();
  }
  chain.solve_exactly(problem.n_features);
}

}  // namespace

void solve_with(const std::function<void(const Descent&, Team&)>& descend, const LassoProblem& problem,
                LassoSolver solver, LassoSolution solution, Team& team) {
  run_chain(descend, false, problem, solver, solution, team);
}

}  // namespace lasso

void fused_lasso(const LassoProblem& problem, LassoSolver solver, LassoSolution solution, Team& team) {
  lasso::run_chain(lasso::descend_on_cpu, true, problem, solver, solution, team);
}

}  // namespace regnet
