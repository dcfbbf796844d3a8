// The columns of several fits share each pass over the effects. Every sum has a fixed order, so a fit is
// the same in any batch and on any number of threads.
#include "regnet/factorize.hpp"

#include <algorithm>

#include "factorize/kernels.hpp"
#include "flush_denormals.hpp"
#include "regnet/factorize_loop.hpp"

namespace regnet {
namespace {

constexpr Index kMaxRowsPerTask = 512;
// Enough columns to make the pass over the effects cheap, and few enough to stay in the cache.
constexpr Index kColumnsPerBatch = 24;
// Below this many multiplications in a step, threads cost more than they save.
constexpr Index kSmallestThreadedStep = 1 << 20;

// Some rows of one group.
struct Slice {
  Index group, begin, end;
  Index offset;  // of the group's first row, among the rows of all groups
};

std::vector<Slice> slice_groups(const PackedEffects& effects) {
  std::vector<Slice> slices;
  for (Index k = 0, offset = 0; k < effects.n_groups(); offset += effects.groups[k++].size()) {
    const Index size = effects.groups[k].size();
    if (size == 0) continue;
    const Index step = round_up(ceil_div(size, ceil_div(size, kMaxRowsPerTask)), 2 * kPanelRows);
    for (Index row = 0; row < size; row += step)
      slices.push_back({k, row, std::min(size, row + step), offset});
  }
  return slices;
}

struct FitState {
  Index n_modules;
  Buffer<float> x, numerator, products;
  std::vector<double> a, quadratic, slice_quadratic, a_denominator, overlap, scratch;
};

class CpuBatch final : public FactorizeBatch {
 public:
  CpuBatch(const PackedEffects& effects, std::span<const Factorization> fits, Team& team)
      : effects_(effects),
        team_(team),
        slices_(slice_groups(effects)),
        stride_(round_up(effects.n_tfs + 1, kPanelRows)),
        scratch_(std::min<Index>(team.size(), std::ssize(slices_))) {
    for (const auto& group : effects.groups) n_rows_ += group.size();
    for (const auto& fit : fits) states_.push_back(initial_state(fit));
  }

  void evaluate(std::span<const int> running, std::span<double> losses) override {
    team_.for_each(std::ssize(slices_),
                   [&](Index s, int worker) { multiply_slice(s, running, scratch_[worker]); });
    // The losses come first: they are the longest tasks.
    const Index n_running = std::ssize(running);
    columns_.clear();
    for (const int f : running) {
      for (Index l = 0; l < states_[f].n_modules; ++l) columns_.emplace_back(f, l);
    }
    team_.for_each(n_running + std::ssize(columns_), [&](Index task, int) {
      const FlushDenormals flush;
      if (task < n_running) {
        losses[running[task]] = loss_of(states_[running[task]]);
      } else {
        const auto [f, l] = columns_[task - n_running];
        sum_numerator(states_[f], l);
      }
    });
  }

  void advance(std::span<const int> running) override {
    team_.for_each(std::ssize(running), [&](Index task, int) {
      const FlushDenormals flush;
      REGNET_DISPATCH(update_fit)(view(states_[running[task]]));
    });
  }

  void read(std::span<Factorization> fits) override {
    for (std::size_t f = 0; f < fits.size(); ++f) {
      const Index n = fits[f].n_modules;
      for (Index at = 0; at < effects_.n_tfs * n; ++at)
        fits[f].x[at] = states_[f].x[at % n * stride_ + at / n];
      fits[f].a = states_[f].a;
    }
  }

 private:
  FitState initial_state(const Factorization& fit) const {
    const Index n = fit.n_modules;
    FitState state{.n_modules = n,
                   .x = Buffer<float>(n * stride_),
                   .numerator = Buffer<float>(n * stride_),
                   .products = Buffer<float>(n * n_rows_),
                   .a = fit.a,
                   .quadratic = std::vector<double>(fit.a.size()),
                   .slice_quadratic = std::vector<double>(slices_.size() * n),
                   .a_denominator = std::vector<double>(fit.a.size()),
                   .overlap = std::vector<double>(n * n),
                   .scratch = std::vector<double>(n * n)};
    for (Index at = 0; at < effects_.n_tfs * n; ++at) state.x[at % n * stride_ + at / n] = fit.x[at];
    return state;
  }

  FitView view(FitState& state) const {
    return {effects_.n_groups(),
            state.n_modules,
            stride_,
            state.x.data(),
            state.numerator.data(),
            state.a.data(),
            state.quadratic.data(),
            state.a_denominator.data(),
            state.overlap.data(),
            state.scratch.data()};
  }

  void multiply_slice(Index s, std::span<const int> running, Buffer<float>& scratch) {
    const Slice& slice = slices_[s];
    const PackedGroup& group = effects_.groups[slice.group];
    std::vector<ProductColumn> columns;
    for (const int f : running) {
      FitState& state = states_[f];
      for (Index l = 0; l < state.n_modules; ++l) {
        // A zero in `a` stays zero, and nothing else reads this product.
        if (state.a[slice.group * state.n_modules + l] == 0) continue;
        columns.push_back({&state.x[l * stride_], &state.products[l * n_rows_ + slice.offset],
                           &state.slice_quadratic[s * state.n_modules + l]});
      }
    }
    if (columns.empty()) return;
    scratch.resize(std::max(scratch.size(), columns.size() * group.members.size()));
    const FlushDenormals flush;
    REGNET_DISPATCH(multiply)({group.panels.data(), group.members.data(), group.size(), slice.begin,
                               slice.end, columns.data(), std::ssize(columns), scratch.data()});
  }

  double loss_of(FitState& state) const {
    const Index n = state.n_modules;
    std::ranges::fill(state.quadratic, 0);
    for (Index s = 0; s < std::ssize(slices_); ++s) {
      for (Index l = 0; l < n; ++l)
        state.quadratic[slices_[s].group * n + l] += state.slice_quadratic[s * n + l];
    }
    return REGNET_DISPATCH(fit_loss)(view(state));
  }

  void sum_numerator(FitState& state, Index l) const {
    float* numerator = &state.numerator[l * stride_];
    std::fill_n(numerator, stride_, 0.0f);
    const float* product = state.products.data() + l * n_rows_;
    const auto add = REGNET_DISPATCH(add_scattered);
    for (Index k = 0; k < effects_.n_groups(); product += effects_.groups[k++].size()) {
      const auto weight = static_cast<float>(state.a[k * state.n_modules + l]);
      if (weight != 0)
        add(product, effects_.groups[k].members.data(), effects_.groups[k].size(), weight, numerator);
    }
  }

  const PackedEffects& effects_;
  Team& team_;
  const std::vector<Slice> slices_;
  const Index stride_;
  Index n_rows_ = 0;
  std::vector<FitState> states_;
  std::vector<std::pair<int, Index>> columns_;  // (fit, module)
  std::vector<Buffer<float>> scratch_;          // by worker
};

bool worth_threading(const PackedEffects& effects, std::span<const Factorization> fits) {
  Index n_entries = 0, n_columns = 0;
  for (const auto& group : effects.groups) n_entries += std::ssize(group.panels);
  for (const auto& fit : fits) n_columns += fit.n_modules;
  return n_entries * n_columns >= kSmallestThreadedStep;
}

}  // namespace

void factorize(const PackedEffects& effects, std::span<Factorization> fits, const FactorizeOptions& options,
               Team& team) {
  check_starts(effects, fits);
  const auto batches = split_into_batches(fits, kColumnsPerBatch);
  const auto run = [&](std::span<Factorization> batch_fits, Team& threads) {
    CpuBatch batch(effects, batch_fits, threads);
    iterate(batch, effects.energy(), batch_fits, options, threads);
  };
  if (std::ssize(batches) < 4 * Index{team.size()} && !batches.empty() &&
      worth_threading(effects, batches[0])) {
    for (const auto batch : batches) run(batch, team);
    return;
  }
  // With many batches, each thread takes its own, and none waits for another at every step.
  team.for_each(std::ssize(batches), [&](Index b, int) {
    Team one_thread(1, [&] { team.checkpoint(); });
    run(batches[b], one_thread);
  });
}

}  // namespace regnet
