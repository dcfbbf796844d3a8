// Plans a walk: its direction, its precision, and when each lane may stop.
#include "regnet/random_walk.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "regnet/buffer.hpp"
#include "walk/job.hpp"
#include "walk/reach.hpp"

namespace regnet {
namespace walk {
namespace {

constexpr double kRoundingShare = 0.8;  // of the tolerance, at most; the rest is for stopping early
constexpr Index kBackwardCost = 2;      // a lane's, against forwards: its error bound is looser

class Plan {
 public:
  Plan(const WalkProblem& problem, Team& team)
      : problem_(problem),
        team_(team),
        contraction_(contraction(problem)),
        order_(solving_order(problem, team)),
        seeds_(transposed(problem.restarts, order_.nodes, team)),
        masses_(normalise_rows(seeds_)),
        reach_(bound_reach(problem, order_, seeds_, contraction_, team)) {}

  // The relative error that rounding may leave: an ulp for each step of a typical path to the outputs. Mass
  // shrinks with every step, so those paths cannot be long unless little of it arrives.
  template <class Real>
  double rounding() const {
    const double least = std::max(reach_.least, std::numeric_limits<double>::min());
    const double approach = contraction_ > 0 ? std::log(least) / std::log(contraction_) : 0;
    if (least < 1e10 * std::numeric_limits<Real>::min() && sizeof(Real) < sizeof(double)) return 1;
    const double n_steps = std::min<double>(approach, order_.nodes.size()) + 1 / (1 - contraction_);
    return (n_steps + 2) * std::numeric_limits<Real>::epsilon() / 2;
  }

  template <class Real>
  WalkReport run(const Device& device, WalkScores scores) {
    const double tol = std::max(problem_.tol - rounding<Real>(), 0.0);
    const auto n_panels = [](Index n_lanes) { return ceil_div(n_lanes * sizeof(Real), kNarrowPanelBytes); };
    const bool backwards = kBackwardCost * n_panels(std::ssize(problem_.outputs)) < n_panels(seeds_.n_rows());
    const Job<Real> job = backwards ? backward_job<Real>(tol) : forward_job<Real>(tol);
    WalkReport report = device(&job, scores, team_);
    report.converged &= tol > 0;
    return report;
  }

 private:
  // The solvers see only unit masses, which float32 can hold whatever the caller's scale.
  static std::vector<double> normalise_rows(Sparse& matrix) {
    std::vector<double> sums(matrix.n_rows());
    for (Index row = 0; row < matrix.n_rows(); ++row) {
      const std::span values(matrix.values.begin() + matrix.offsets[row],
                             matrix.values.begin() + matrix.offsets[row + 1]);
      sums[row] = std::accumulate(values.begin(), values.end(), 0.0);
      for (double& value : values) value /= sums[row];
    }
    return sums;
  }

  // Renumbers the seeds' nodes, and returns the outputs as rows with a single 1.
  Sparse renumber(const Order& order) {
    place_.assign(problem_.transition.n_rows, -1);
    for (Node next = 0; const Node node : order.nodes) place_[node] = next++;
    for (Node& node : seeds_.columns) node = place_[node];
    const std::size_t n = problem_.outputs.size();
    Sparse outputs{std::vector<Index>(n + 1), std::vector<Node>(n), std::vector<double>(n, 1.0)};
    std::iota(outputs.offsets.begin(), outputs.offsets.end(), 0);
    std::ranges::transform(problem_.outputs, outputs.columns.begin(),
                           [&](Index node) { return place_[node]; });
    return outputs;
  }

  // What a sweep added to a node has yet to flow on, and `onward` bounds how much of it will reach the
  // outputs.
  template <class Real>
  Job<Real> forward_job(double tol) {
    Sparse outputs = renumber(order_);
    std::vector<Real> importance;
    importance.reserve(order_.nodes.size());
    for (const Node node : order_.nodes) importance.push_back(Real(reach_.onward[node]));
    for (double& mass : masses_) mass *= problem_.restart;
    for (double& reach : reach_.seeds) reach *= tol;
    return {.system = {problem_.transition, 1 - problem_.restart, order_, place_, team_},
            .starts = std::move(seeds_),
            .readout = std::move(outputs),
            .lane_scales = std::move(masses_),
            .row_step = problem_.restarts.n_columns,
            .lane_step = 1,
            .importance = std::move(importance),
            .allowed_change = std::move(reach_.seeds),
            .max_sweeps = problem_.max_sweeps};
  }

  // No node's error exceeds the largest rise times c / (1 - c), and a seed adds up one such error for each
  // output.
  template <class Real>
  Job<Real> backward_job(double tol) {
    const Sparse matrix = transposed(problem_.transition, order_.nodes, team_);
    const Order order = order_.reversed();
    Sparse outputs = renumber(order);
    const Index n_outputs = outputs.n_rows();
    for (Index seed = 0; seed < seeds_.n_rows(); ++seed) {
      for (Index at = seeds_.offsets[seed]; at < seeds_.offsets[seed + 1]; ++at)
        seeds_.values[at] *= masses_[seed];
    }
    const double allowed = tol * reach_.least / n_outputs * (1 - contraction_) / std::max(contraction_, 1e-9);
    return {.system = {matrix.view(matrix.n_rows()), 1 - problem_.restart, order, place_, team_},
            .starts = std::move(outputs),
            .readout = std::move(seeds_),
            .lane_scales = std::vector<double>(n_outputs, problem_.restart),
            .row_step = 1,
            .lane_step = problem_.restarts.n_columns,
            .importance = {},
            .allowed_change = std::vector<double>(n_outputs, allowed),
            .max_sweeps = problem_.max_sweeps};
  }

  const WalkProblem& problem_;
  Team& team_;
  double contraction_;
  Order order_;
  Sparse seeds_;
  std::vector<double> masses_;
  Reach reach_;
  std::vector<Node> place_;
};

}  // namespace

WalkReport solve_with(const Device& device, const WalkProblem& problem, WalkScores scores, Team& team) {
  Plan plan(problem, team);
  const bool floats_suffice = plan.rounding<float>() <= kRoundingShare * problem.tol;
  return floats_suffice ? plan.run<float>(device, scores) : plan.run<double>(device, scores);
}

}  // namespace walk

WalkReport random_walk(const WalkProblem& problem, WalkScores scores, Team& team) {
  return walk::solve_with(walk::solve_on_cpu, problem, scores, team);
}

}  // namespace regnet
