// The pairs are visited in ascending order of value, so their thresholds only rise. A bit matrix marks the
// entries below the current threshold, and a pair's count is the number of bits that its two rows share:
// 64 comparisons in one AND and one population count.
#include "regnet/csi.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>
#include <stdexcept>

#include "csi/kernels.hpp"
#include "csi/sort_pairs.hpp"
#include "regnet/buffer.hpp"
#include "regnet/scratch.hpp"
#include "regnet/symmetry.hpp"

namespace regnet {
namespace {

constexpr Index kRowsPerTask = 16, kPairsPerTask = 1 << 14;
constexpr Index kSmallestThreadedSize = 200;

void count_all(const Pair* sorted, Index n, double margin, std::uint16_t* counts, Team& team) {
  const Index n_pairs = n * (n + 1) / 2, n_tasks = ceil_div(n_pairs, kPairsPerTask);
  const Index n_words = round_up(ceil_div(n, 64), kWordStep),
              n_workers = std::min<Index>(team.size(), n_tasks);
  // Tasks are handed out in order, so each worker's own bit matrix only ever gains bits.
  std::vector<Buffer<std::uint64_t>> below(n_workers);
  std::vector<Sweep> sweeps(n_workers);
  const auto count = REGNET_DISPATCH(count_pairs);
  team.for_each(n_tasks, [&](Index task, int worker) {
    if (below[worker].empty()) {
      below[worker].resize(n * n_words);
      sweeps[worker] = {sorted, n, n_words, margin, below[worker].data(), 0, counts};
    }
    count(sweeps[worker], task * kPairsPerTask, std::min(n_pairs, (task + 1) * kPairsPerTask));
  });
}

void write_shares(const std::uint16_t* counts, Index n, double* out, Team& team) {
  std::vector<double> shares(n + 1);
  for (Index count = 0; count <= n; ++count) shares[count] = static_cast<double>(count) / n;
  team.for_each(ceil_div(n, kRowsPerTask), [&](Index task, int) {
    for (Index i = task * kRowsPerTask; i < std::min(n, (task + 1) * kRowsPerTask); ++i) {
      for (Index j = 0; j < i; ++j) out[i * n + j] = shares[counts[j * n + i]];
      for (Index j = i; j < n; ++j) out[i * n + j] = shares[counts[i * n + j]];
    }
  });
}

}  // namespace

ValueRange check_csi_input(const double* corr, Index n, double margin, Team& team) {
  if (n < 1 || n > kMaxCsiSize) throw std::invalid_argument("corr must have from 1 to 32,767 rows");
  if (!std::isfinite(margin)) throw std::invalid_argument("margin must be finite");
  std::vector<MatrixScan> scans(ceil_div(n, kRowsPerTask));
  const auto scan = REGNET_DISPATCH(scan_rows);
  team.for_each(std::ssize(scans), [&](Index task, int) {
    scans[task] = scan(corr, n, task * kRowsPerTask, std::min(n, (task + 1) * kRowsPerTask));
  });
  MatrixScan all = scans[0];
  for (const auto& part : scans) {
    all = {std::min(all.low, part.low), std::max(all.high, part.high),
           std::max(all.asymmetry, part.asymmetry), all.finite && part.finite};
  }
  if (!all.finite || all.asymmetry > kSymmetryTolerance * std::max(-all.low, all.high)) {
    throw std::invalid_argument("corr must be finite and symmetric");
  }
  return {all.low, all.high};
}

void csi(const double* corr, Index n, double margin, double* out, Team& all_threads) {
  Team one_thread;
  Team& team = n < kSmallestThreadedSize ? one_thread : all_threads;
  const ValueRange range = check_csi_input(corr, n, margin, team);
  const Index n_pairs = n * (n + 1) / 2;
  // The pairs are sorted in the output's memory where they fit: faults on fresh pages cost a third of a call.
  const bool fit = (n_pairs + kLookAhead) * sizeof(Pair) <= n * n * sizeof(double);
  const auto spare = make_scratch<Pair>(fit ? 0 : n_pairs + kLookAhead);
  Pair* const sorted = fit ? new (out) Pair[n_pairs + kLookAhead] : spare.get();
  const auto counts = make_scratch<std::uint16_t>(n * n);
  sort_pairs(corr, n, range, sorted, team);
  std::fill_n(&sorted[n_pairs], kLookAhead, Pair{std::numeric_limits<double>::infinity(), 0, 0});
  count_all(sorted, n, margin, counts.get(), team);
  write_shares(counts.get(), n, new (out) double[n * n], team);
}

}  // namespace regnet
