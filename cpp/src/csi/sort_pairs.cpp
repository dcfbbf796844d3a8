// A distribution sort: values are dealt into equal-width buckets that fit the cache, then each bucket
// into slots that hold about one value. A comparison sort would cost more than all the counting.
#include "csi/sort_pairs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace regnet {
namespace {

constexpr Index kPairsPerBucket = 512, kMaxBuckets = 2048;
constexpr Index kSlotsPerPair = 2, kMaxSlots = 1 << 16;
constexpr std::uint32_t kInsertionLimit = 24;
constexpr int kMaxDepth = 4;

// A non-decreasing map from a range of values to [0, n_bins).
class Bins {
 public:
  Bins(ValueRange range, Index n_bins) {
    const double scale = (static_cast<double>(n_bins) - 0.5) / (range.high - range.low);
    if (std::isnormal(scale)) low_ = range.low, scale_ = scale;
  }
  std::int32_t operator()(double value) const { return static_cast<std::int32_t>((value - low_) * scale_); }

 private:
  double low_ = 0, scale_ = 0;
};

void insertion_sort(const Pair* from, Index n, Pair* to) {
  for (Index next = 0; next < n; ++next) {
    const Pair pair = from[next];
    Index place = next;
    for (; place > 0 && pair.value < to[place - 1].value; --place) to[place] = to[place - 1];
    to[place] = pair;
  }
}

ValueRange range_of(const Pair* pairs, Index n) {
  ValueRange range{pairs[0].value, pairs[0].value};
  for (Index p = 1; p < n; ++p) {
    const double value = pairs[p].value;
    range = {std::min(range.low, value), std::max(range.high, value)};
  }
  return range;
}

// Sorts `pairs` in place; `spare` has room for as many.
void sort_bucket(Pair* pairs, Index n, Pair* spare, int depth) {
  if (n <= kInsertionLimit) return insertion_sort(pairs, n, pairs);
  const ValueRange range = range_of(pairs, n);
  if (range.low == range.high) return;
  if (depth == kMaxDepth) {
    return std::sort(pairs, pairs + n, [](const Pair& a, const Pair& b) { return a.value < b.value; });
  }
  std::vector<std::uint32_t> places(std::min(n * kSlotsPerPair, kMaxSlots));
  const Bins slot_of(range, std::ssize(places));
  for (Index p = 0; p < n; ++p) ++places[slot_of(pairs[p].value)];

  std::vector<std::pair<std::uint32_t, std::uint32_t>> crowded;
  std::uint32_t start = 0;
  for (auto& place : places) {
    const std::uint32_t size = place;
    if (size > kInsertionLimit) [[unlikely]] {
      crowded.emplace_back(+start, +size);
    }
    place = start;
    start += size;
  }
  for (Index p = 0; p < n; ++p) spare[places[slot_of(pairs[p].value)]++] = pairs[p];
  for (const auto& [first, size] : crowded) sort_bucket(spare + first, size, pairs + first, depth + 1);
  insertion_sort(spare, n, pairs);
}

}  // namespace

void sort_pairs(const double* matrix, Index n, ValueRange range, Pair* sorted, Team& team) {
  const Index n_buckets = std::clamp<Index>(n * n / 2 / kPairsPerBucket, 1, kMaxBuckets);
  const Bins bucket_of(range, n_buckets);
  const Index n_parts = std::min<Index>(team.size(), n);
  const auto for_each_entry = [&](Index part, auto visit) {
    for (Index i = part; i < n; i += n_parts) {
      if (i / n_parts % 64 == 63) team.checkpoint();
      for (Index j = i; j < n; ++j) visit(matrix[i * n + j], i, j);
    }
  };

  std::vector<std::uint32_t> places(n_parts * n_buckets), starts(n_buckets + 1);
  team.for_each(n_parts, [&](Index part, int) {
    std::uint32_t* sizes = &places[part * n_buckets];
    for_each_entry(part, [=](double value, Index, Index) { ++sizes[bucket_of(value)]; });
  });
  for (Index bucket = 0, start = 0; bucket < n_buckets; starts[++bucket] = start) {
    for (Index part = 0; part < n_parts; ++part)
      start += std::exchange(places[part * n_buckets + bucket], start);
  }
  team.for_each(n_parts, [&](Index part, int) {
    std::uint32_t* next = &places[part * n_buckets];
    for_each_entry(part, [=](double value, std::uint16_t i, std::uint16_t j) {
      sorted[next[bucket_of(value)]++] = {value, i, j};
    });
  });

  std::vector<std::vector<Pair>> spares(std::min<Index>(team.size(), n_buckets));
  team.for_each(n_buckets, [&](Index bucket, int worker) {
    const Index size = starts[bucket + 1] - starts[bucket];
    auto& spare = spares[worker];
    if (std::ssize(spare) < size) spare.resize(size);
    sort_bucket(sorted + starts[bucket], size, spare.data(), 0);
  });
}

}  // namespace regnet
