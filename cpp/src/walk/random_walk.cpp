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
constexpr double kLeastFloatReach = 1e-25;
constexpr double kBackwardCost = 1.5;  // a lane's, against forwards: its error bound is looser
constexpr double kLongestRelaxedPath = 12;

// The solvers see only unit masses, which float32 can hold whatever the caller's scale. Returns the sums.
std::vector<double> normalise_rows(Sparse& matrix) {
  std::vector<double> sums(matrix.n_rows());
  for (Index row = 0; row < matrix.n_rows(); ++row) {
    const std::span values = matrix.row_values(row);
    sums[row] = std::accumulate(values.begin(), values.end(), 0.0);
    for (double& value : values) value /= sums[row];
  }
  return sums;
}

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

  WalkReport run(const Device& device, WalkScores scores) {
    const bool floats_suffice =
        rounding<float>() <= kRoundingShare * problem_.tol && reach_.least > kLeastFloatReach;
    return floats_suffice ? run<float>(device, scores) : run<double>(device, scores);
  }

 private:
  // The relative error to allow for rounding: once for each step of a path, and at both of its ends.
  template <class Real>
  double rounding() const {
    return (reach_.path_length + 2) * std::numeric_limits<Real>::epsilon() / 2;
  }

  template <class Real>
  WalkReport run(const Device& device, WalkScores scores) {
    const double tol = std::max(problem_.tol - rounding<Real>(), rounding<Real>() / 8);
    const auto n_panels = [](Index n_lanes) { return ceil_div(n_lanes * sizeof(Real), kNarrowPanelBytes); };
    const bool backwards =
        kBackwardCost * n_panels(std::ssize(problem_.outputs)) + 1 < n_panels(seeds_.n_rows());
    const Job<Real> job = backwards ? backward_job<Real>(tol) : forward_job<Real>(tol);
    WalkReport report = device(&job, scores, team_);
    report.converged &= tol + rounding<Real>() <= problem_.tol * (1 + 1e-9);
    return report;
  }

  // Near the best value for undirected graphs, and well below 2 / (1 + c), where directed ones could diverge.
  // Along a long path, overshoots would compound and cancel.
  double relaxation() const {
    const double c = contraction_;
    return reach_.path_length > kLongestRelaxedPath ? 1 : 1 + std::min(0.45 * c * c, (1 - c) / (1 + c) / 4);
  }

  // Renumbers the seeds' nodes and the reach, and returns the outputs as rows with a single 1.
  Sparse renumber(const Order& order) {
    place_.assign(problem_.transition.n_rows, -1);
    std::vector<double> reach(order.nodes.size());
    for (Node next = 0; const Node node : order.nodes) {
      reach[next] = reach_.nodes[node];
      place_[node] = next++;
    }
    reach_.nodes = std::move(reach);
    for (Node& node : seeds_.columns) node = place_[node];
    const std::size_t n = problem_.outputs.size();
    Sparse outputs{std::vector<Index>(n + 1), std::vector<Node>(n), std::vector<double>(n, 1.0)};
    std::iota(outputs.offsets.begin(), outputs.offsets.end(), 0);
    std::ranges::transform(problem_.outputs, outputs.columns.begin(),
                           [&](Index node) { return place_[node]; });
    return outputs;
  }

  // A seed's error on the outputs is at most the sum of reach * |residual|.
  template <class Real>
  Job<Real> forward_job(double tol) {
    Sparse outputs = renumber(order_);
    for (double& mass : masses_) mass *= problem_.restart;
    for (double& reach : reach_.seeds) reach *= tol;
    return {.backwards = false,
            .system = {problem_.transition, 1 - problem_.restart, order_, place_, team_},
            .starts = std::move(seeds_),
            .readout = std::move(outputs),
            .lane_scales = std::move(masses_),
            .row_step = problem_.restarts.n_columns,
            .lane_step = 1,
            .reach = std::move(reach_.nodes),
            .allowed = std::move(reach_.seeds),
            .safe_relaxation = relaxation(),
            .max_sweeps = problem_.max_sweeps};
  }

  // If the lanes' residuals add up to at most a share of each node's reach, a seed's relative error is at
  // most that share for each node on a path. The second term is for the slack in the bound on the reach.
  template <class Real>
  Job<Real> backward_job(double tol) {
    const Sparse matrix = transposed(problem_.transition, order_.nodes, team_);
    const Order order = order_.reversed();
    Sparse outputs = renumber(order);
    const Index n_outputs = outputs.n_rows();
    for (Index seed = 0; seed < seeds_.n_rows(); ++seed) {
      for (double& value : seeds_.row_values(seed)) value *= masses_[seed];
    }
    const double allowed = tol / n_outputs / (reach_.path_length + 1 / (1 - contraction_));
    return {.backwards = true,
            .system = {matrix.view(matrix.n_rows()), 1 - problem_.restart, order, place_, team_},
            .starts = std::move(outputs),
            .readout = std::move(seeds_),
            .lane_scales = std::vector<double>(n_outputs, problem_.restart),
            .row_step = 1,
            .lane_step = problem_.restarts.n_columns,
            .reach = std::move(reach_.nodes),
            .allowed = std::vector<double>(n_outputs, allowed),
            .safe_relaxation = relaxation(),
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
  return Plan(problem, team).run(device, scores);
}

}  // namespace walk

WalkReport random_walk(const WalkProblem& problem, WalkScores scores, Team& team) {
  return walk::solve_with(walk::solve_on_cpu, problem, scores, team);
}

}  // namespace regnet
