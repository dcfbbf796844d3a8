// Block coordinate descent for all targets at once. Between upload and download, only gaps cross the bus.
#include "regnet/cuda/fused_lasso.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

#include "kernels.cuh"
#include "lasso/descent.hpp"

namespace regnet::cuda {
namespace {

using lasso::Descent;

constexpr Index kMaxProductsPerSweep = Index{1} << 38;  // bounds the wait for Ctrl-C
constexpr Index kTargetsPerTask = 16;

struct ExtraTies {
  std::vector<int> offsets{0}, states;
  std::vector<double> strengths;

  explicit ExtraTies(const lasso::Ties& ties) {
    for (const auto& row : ties.extra) {
      for (const auto& tie : row) {
        states.push_back(static_cast<int>(tie.state));
        strengths.push_back(tie.strength);
      }
      offsets.push_back(static_cast<int>(states.size()));
    }
  }
};

class DeviceModel {
 public:
  DeviceModel(const Descent& descent, const ExtraTies& ties)
      : blocks_(std::span(descent.hessian.blocks, descent.hessian.n_weights() * descent.hessian.stride)),
        steps_(descent.steps),
        ties_(ties.strengths),
        tie_offsets_(ties.offsets),
        tied_states_(ties.states),
        view_{.n_states = static_cast<int>(descent.hessian.n_states),
              .n_features = static_cast<int>(descent.hessian.n_features),
              .stride = static_cast<int>(descent.hessian.stride),
              .blocks = blocks_.data(),
              .steps = steps_.data(),
              .shared_tie = descent.hessian.ties->shared,
              .tie_offsets = tie_offsets_.data(),
              .tied_states = tied_states_.data(),
              .ties = ties_.data(),
              .threshold = descent.problem.lambda1 / 2} {}

  static Index bytes(const lasso::Hessian& hessian, const ExtraTies& ties) {
    return 8 * hessian.n_weights() * (hessian.stride + 1) + 12 * ties.states.size() + 4 * ties.offsets.size();
  }

  const LassoModel& view() const { return view_; }

 private:
  DeviceBuffer<double> blocks_, steps_, ties_;
  DeviceBuffer<int> tie_offsets_, tied_states_;
  LassoModel view_;
};

class Batch {
 public:
  Batch(const Descent& descent, const LassoModel& model, Index capacity, Team& team)
      : descent_(descent),
        model_(model),
        team_(team),
        cross_(capacity * model.n_weights()),
        weights_(cross_.size()),
        ahead_(cross_.size()),
        next_(cross_.size()),
        total_(capacity * model.n_features),
        energy_(capacity),
        gaps_(capacity),
        allowed_(total_.size()),
        active_(capacity),
        momentum_(capacity),
        staged_(new double[cross_.size()]) {}

  static Index bytes_per_target(const lasso::Hessian& hessian) {
    return 4 * 8 * hessian.n_weights() + 9 * hessian.n_features + 24;
  }

  void solve(std::span<const Index> targets) {
    targets_ = targets;
    upload();
    for (int n_sweeps = 0; drop_finished(n_sweeps); n_sweeps += lasso::kSweepsPerCertificate) {
      team_.checkpoint();
      for (int i = 0; i < lasso::kSweepsPerCertificate; ++i) sweep();
    }
    weights_.download(staged_.get(), std::ssize(targets) * model_.n_weights());
    transpose(model_.n_weights(),
              [&](Index here, Index there) { descent_.solution.weights[there] = staged_[here]; });
  }

 private:
  // Pairs each place of a (batch's targets, rows) array with its place in a (rows, all targets) array.
  template <class Copy>
  void transpose(Index n_rows, Copy copy) {
    const Index n = std::ssize(targets_);
    team_.for_each(ceil_div(n, kTargetsPerTask), [&](Index task, int) {
      for (Index row = 0; row < n_rows; ++row) {
        for (Index i = task * kTargetsPerTask; i < std::min(n, (task + 1) * kTargetsPerTask); ++i) {
          copy(i * n_rows + row, row * descent_.problem.n_targets + targets_[i]);
        }
      }
    });
  }

  void upload() {
    const LassoProblem& problem = descent_.problem;
    const Index n = std::ssize(targets_), n_values = n * model_.n_weights();
    transpose(model_.n_weights(), [&](Index here, Index there) { staged_[here] = problem.cross[there]; });
    cross_.upload(staged_.get(), n_values);
    transpose(model_.n_weights(),
              [&](Index here, Index there) { staged_[here] = descent_.solution.weights[there]; });
    weights_.upload(staged_.get(), n_values);
    ahead_.upload(staged_.get(), n_values);
    transpose(1, [&](Index here, Index there) { staged_[here] = problem.energy[there]; });
    energy_.upload(staged_.get(), n);
    const auto allowed = std::make_unique<bool[]>(n * model_.n_features);
    transpose(model_.n_features,
              [&](Index here, Index there) { allowed[here] = !problem.allowed || problem.allowed[there]; });
    allowed_.upload(allowed.get(), n * model_.n_features);
    momentum_.zero();
    listed_.resize(n);
    std::iota(listed_.begin(), listed_.end(), 0);
    active_.upload(listed_.data(), n);
  }

  LassoBatch view() const {
    return {.active = active_.data(),
            .n_active = static_cast<int>(listed_.size()),
            .cross = cross_.data(),
            .energy = energy_.data(),
            .allowed = allowed_.data(),
            .weights = weights_.data(),
            .ahead = ahead_.data(),
            .next = next_.data(),
            .total = total_.data(),
            .momentum = momentum_.data()};
  }

  Grid warps() const { return {blocks_for(std::ssize(listed_), kTargetsPerBlock), kTargetsPerBlock * kWarp}; }

  Grid tiles(Index n_states) const {
    const dim3 blocks(blocks_for(std::ssize(listed_), kTile), blocks_for(model_.n_features, kTile),
                      static_cast<unsigned>(n_states));
    return {blocks, kProductThreads};
  }

  void sweep() {
    if (model_.shared_tie > 0) launch(sum_states, warps(), model_, view(), ahead_.data());
    for (int state = 0; state < model_.n_states; ++state)
      launch(take_gradient<true>, tiles(1), model_, view(), state);
    launch(extrapolate, warps(), model_, view());
  }

  // Returns whether any target is left.
  bool drop_finished(int n_sweeps) {
    if (model_.shared_tie > 0) launch(sum_states, warps(), model_, view(), weights_.data());
    launch(take_gradient<false>, tiles(model_.n_states), model_, view(), 0);
    launch(find_gaps, warps(), model_, view(), gaps_.data());
    gaps_.download(staged_.get(), std::ssize(listed_));
    std::vector<int> left;
    for (Index slot = 0; const int i : listed_) {
      const double gap = descent_.solution.gap[targets_[i]] = staged_[slot++];
      if (descent_.goes_on(gap, n_sweeps)) left.push_back(i);
    }
    listed_ = std::move(left);
    active_.upload(listed_.data(), std::ssize(listed_));
    return !listed_.empty();
  }

  const Descent& descent_;
  const LassoModel& model_;
  Team& team_;
  DeviceBuffer<double> cross_, weights_, ahead_, next_, total_, energy_, gaps_;
  DeviceBuffer<bool> allowed_;
  DeviceBuffer<int> active_;
  DeviceBuffer<lasso::Momentum> momentum_;
  std::unique_ptr<double[]> staged_;
  std::span<const Index> targets_;
  std::vector<int> listed_;  // the host's copy of active_
};

void descend_on_gpu(const Descent& descent, Team& team) {
  const lasso::Hessian& hessian = descent.hessian;
  const ExtraTies ties(*hessian.ties);
  const Index n_targets = std::ssize(descent.targets);
  const Index most =
      std::min(n_targets, ceil_div(kMaxProductsPerSweep, hessian.n_weights() * hessian.stride));
  const Index capacity = items_that_fit(DeviceModel::bytes(hessian, ties), Batch::bytes_per_target(hessian),
                                        most, "fused_lasso");
  const DeviceModel model(descent, ties);
  Batch batch(descent, model.view(), capacity, team);
  for (Index first = 0; first < n_targets; first += capacity) {
    batch.solve(std::span(descent.targets).subspan(first, std::min(capacity, n_targets - first)));
  }
}

}  // namespace

void fused_lasso(const LassoProblem& problem, LassoSolver solver, LassoSolution solution, Team& team) {
  lasso::solve_with(descend_on_gpu, problem, solver, solution, team);
}

}  // namespace regnet::cuda
