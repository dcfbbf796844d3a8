// The effects and the factors stay on the device. Each step sends back one number for each column, from
// which the shared outer loop decides which fits go on; those that stop leave the products.
#include "regnet/cuda/factorize.hpp"

#include <algorithm>
#include <vector>

#include "factorize/products.cuh"
#include "factorize/updates.cuh"
#include "regnet/factorize_loop.hpp"

namespace regnet::cuda {
namespace {

// More would not fill the card any better.
constexpr Index kMaxColumns = 8192;

// The tables that describe the effects to the kernels.
struct EffectsTables {
  std::vector<std::int32_t> members;
  std::vector<RowTile> tiles;
  std::vector<int> first_tile{0}, rows;
  Index n_entries = 0;

  explicit EffectsTables(const PackedEffects& effects) : rows(effects.n_tfs * effects.n_groups(), -1) {
    for (Index k = 0; k < effects.n_groups(); ++k) {
      const PackedGroup& group = effects.groups[k];
      const int first = static_cast<int>(members.size()), size = static_cast<int>(group.size());
      for (int row = 0; row < size; ++row) {
        if (row % kTileRows == 0) tiles.push_back({n_entries, first, size, row});
        if (group.members[row] < effects.n_tfs)
          rows[group.members[row] * effects.n_groups() + k] = first + row;
      }
      members.insert(members.end(), group.members.begin(), group.members.end());
      first_tile.push_back(static_cast<int>(tiles.size()));
      n_entries += std::ssize(group.panels);
    }
  }

  Index bytes() const {
    return (n_entries + members.size() + first_tile.size() + rows.size()) * 4 +
           tiles.size() * sizeof(RowTile);
  }
};

struct DeviceEffects {
  int n_tfs, n_groups;
  DeviceBuffer<float> panels;
  DeviceBuffer<std::int32_t> members;
  DeviceBuffer<RowTile> tiles;
  DeviceBuffer<int> first_tile, rows;

  DeviceEffects(const PackedEffects& effects, const EffectsTables& tables)
      : n_tfs(static_cast<int>(effects.n_tfs)),
        n_groups(static_cast<int>(effects.n_groups())),
        panels(tables.n_entries),
        members(tables.members),
        tiles(tables.tiles),
        first_tile(tables.first_tile),
        rows(tables.rows) {
    Index offset = 0;
    for (const auto& group : effects.groups) {
      panels.upload(group.panels.data(), std::ssize(group.panels), offset);
      offset += std::ssize(group.panels);
    }
  }

  EffectsView view() const {
    return {n_tfs, n_groups, panels.data(), members.data(), tiles.data(), first_tile.data(), rows.data()};
  }
};

struct BatchLayout {
  std::vector<FitLayout> fits;
  std::vector<int> fit_of_column;
  Index n_squares = 0;

  explicit BatchLayout(std::span<const Factorization> starts) {
    for (const auto& start : starts) {
      const int f = static_cast<int>(fits.size());
      fits.push_back({static_cast<int>(n_columns()), static_cast<int>(start.n_modules), n_squares});
      fit_of_column.insert(fit_of_column.end(), start.n_modules, f);
      n_squares += start.n_modules * start.n_modules;
    }
  }

  Index n_columns() const { return std::ssize(fit_of_column); }
  Index pitch() const { return round_up(n_columns(), kTileColumns); }
};

// An upper bound on what GpuBatch allocates for each column.
Index bytes_per_column(const PackedEffects& effects, const EffectsTables& tables, Index most_modules) {
  const Index n_floats =
      3 * effects.n_tfs + 1 + effects.n_groups() + tables.members.size() + tables.tiles.size() + most_modules;
  const Index n_doubles = 3 * effects.n_groups() + most_modules + 1;
  return n_floats * sizeof(float) + n_doubles * sizeof(double) + sizeof(FitLayout) + 3 * sizeof(int);
}

template <class From, class To>
void transpose(const From* from, Index n_rows, Index n_columns, To* to) {
  for (Index at = 0; at < n_rows * n_columns; ++at)
    to[at % n_columns * n_rows + at / n_columns] = static_cast<To>(from[at]);
}

class GpuBatch final : public FactorizeBatch {
 public:
  GpuBatch(const DeviceEffects& effects, std::span<const Factorization> fits)
      : effects_(effects), layout_(fits) {
    std::vector<float> x(x_.size());
    std::vector<double> a(a_.size());
    for (std::size_t f = 0; f < fits.size(); ++f) {
      const Index first = layout_.fits[f].first_column;
      transpose(fits[f].x.data(), n_tfs_, fits[f].n_modules, x.data() + first * n_tfs_);
      transpose(fits[f].a.data(), n_groups_, fits[f].n_modules, a.data() + first * n_groups_);
    }
    x_.upload(x.data(), x_.size());
    a_.upload(a.data(), a_.size());
  }

  void evaluate(std::span<const int> running, std::span<double> losses) override {
    select(running);
    const unsigned n_running = columns_.size(), n_blocks = blocks_for(n_running, kTileColumns);
    const Columns columns{static_cast<int>(n_blocks * kTileColumns),
                          running_columns_.data(),
                          static_cast<int>(n_running),
                          packed_x_.data(),
                          weights_.data(),
                          products_.data(),
                          tile_quadratic_.data()};
    const EffectsView effects = effects_.view();
    launch(gather_columns, {dim3(n_tfs_ + 1 + n_groups_, n_blocks), kSumThreads}, effects, factors(),
           columns);
    launch(multiply_tiles, {dim3(effects_.tiles.size() * n_blocks), kProductThreads}, effects, columns);
    launch(sum_products, {dim3(n_tfs_ + n_groups_, n_blocks), kSumThreads}, effects, columns, factors());
    launch(column_losses, {n_running, kUpdateThreads}, updates());

    std::vector<double> parts(n_running);
    column_losses_.download(parts.data(), n_running);
    for (const int f : running) losses[f] = 0;
    for (unsigned c = 0; c < n_running; ++c) losses[layout_.fit_of_column[columns_[c]]] += parts[c];
  }

  void advance(std::span<const int> running) override {
    select(running);
    launch(update_columns, {dim3(columns_.size()), kUpdateThreads}, updates());
    launch(update_rows,
           {dim3(running.size(), blocks_for(n_tfs_ + n_groups_, kUpdateThreads)), kUpdateThreads}, updates());
  }

  void read(std::span<Factorization> fits) override {
    std::vector<float> x(x_.size());
    std::vector<double> a(a_.size());
    x_.download(x.data(), x_.size());
    a_.download(a.data(), a_.size());
    for (std::size_t f = 0; f < fits.size(); ++f) {
      const Index first = layout_.fits[f].first_column;
      transpose(x.data() + first * n_tfs_, fits[f].n_modules, n_tfs_, fits[f].x.data());
      transpose(a.data() + first * n_groups_, fits[f].n_modules, n_groups_, fits[f].a.data());
    }
  }

 private:
  // The running fits only ever get fewer, so their number tells whether they have changed.
  void select(std::span<const int> running) {
    if (std::exchange(n_selected_, running.size()) == running.size()) return;
    columns_.clear();
    for (const int f : running) {
      for (int l = 0; l < layout_.fits[f].n_modules; ++l)
        columns_.push_back(layout_.fits[f].first_column + l);
    }
    running_columns_.upload(columns_.data(), std::ssize(columns_));
    running_fits_.upload(running.data(), std::ssize(running));
  }

  Factors factors() const { return {x_.data(), numerator_.data(), a_.data(), quadratic_.data()}; }

  Updates updates() const {
    return {effects_.n_tfs,        effects_.n_groups,     factors(),
            fits_.data(),          fit_of_column_.data(), running_columns_.data(),
            running_fits_.data(),  overlap_.data(),       coupling_.data(),
            a_denominator_.data(), column_losses_.data()};
  }

  const DeviceEffects& effects_;
  const BatchLayout layout_;
  const Index n_tfs_ = effects_.n_tfs, n_groups_ = effects_.n_groups;
  const Index n_columns_ = layout_.n_columns(), pitch_ = layout_.pitch();
  std::size_t n_selected_ = 0;
  std::vector<int> columns_;

  DeviceBuffer<FitLayout> fits_{layout_.fits};
  DeviceBuffer<int> fit_of_column_{layout_.fit_of_column};
  DeviceBuffer<int> running_columns_{n_columns_}, running_fits_{fits_.size()};
  DeviceBuffer<float> x_{n_columns_ * n_tfs_}, numerator_{x_.size()};
  DeviceBuffer<double> a_{n_columns_ * n_groups_}, quadratic_{a_.size()}, a_denominator_{a_.size()};
  DeviceBuffer<double> overlap_{layout_.n_squares}, column_losses_{n_columns_};
  DeviceBuffer<float> coupling_{layout_.n_squares};
  DeviceBuffer<float> packed_x_{(n_tfs_ + 1) * pitch_}, weights_{n_groups_ * pitch_};
  DeviceBuffer<float> products_{effects_.members.size() * pitch_},
      tile_quadratic_{effects_.tiles.size() * pitch_};
};

}  // namespace

void factorize(const PackedEffects& effects, std::span<Factorization> fits, const FactorizeOptions& options,
               Team& team) {
  check_starts(effects, fits);
  Index most_modules = 0;
  for (const auto& fit : fits) most_modules = std::max(most_modules, fit.n_modules);
  const EffectsTables tables(effects);
  // Room for the widest fit and for padding is set aside; the columns that fit come on top of it.
  const Index column_bytes = bytes_per_column(effects, tables, most_modules);
  const Index reserved_bytes = tables.bytes() + (most_modules + kTileColumns) * column_bytes;
  const Index n_columns = items_that_fit(reserved_bytes, column_bytes, kMaxColumns, "factorize");
  const DeviceEffects device_effects(effects, tables);
  for (const auto batch_fits : split_into_batches(fits, n_columns)) {
    GpuBatch batch(device_effects, batch_fits);
    iterate(batch, effects.energy(), batch_fits, options, team);
  }
}

}  // namespace regnet::cuda
