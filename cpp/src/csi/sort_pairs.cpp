// Values are dealt into equal-width buckets that fit the cache, and each bucket is radix-sorted on a key
// so fine that few values share one. A comparison sort would cost more than all the counting.
#include "csi/sort_pairs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace regnet {
namespace {

constexpr Index kPairsPerBucket = 512, kMaxBuckets = 2048;
constexpr Index kInsertionLimit = 24;
constexpr int kMaxDigitBits = 11;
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

void insertion_sort(Pair* pairs, Index n) {
  for (Index next = 1; next < n; ++next) {
    const Pair pair = pairs[next];
    Index place = next;
    for (; place > 0 && pair.value < pairs[place - 1].value; --place) pairs[place] = pairs[place - 1];
    pairs[place] = pair;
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

// Sorts by a key of two digits; `spare` has room for n pairs.
void radix_sort(Pair* pairs, Index n, Pair* spare, Bins key_of, int digit_bits) {
  const int n_digits = 1 << digit_bits, mask = n_digits - 1;
  std::uint32_t by_low[1 << kMaxDigitBits], by_high[1 << kMaxDigitBits];
  std::fill_n(by_low, n_digits, 0);
  std::fill_n(by_high, n_digits, 0);
  for (Index p = 0; p < n; ++p) {
    const int key = key_of(pairs[p].value);
    ++by_low[key & mask], ++by_high[key >> digit_bits];
  }
  std::exclusive_scan(by_low, by_low + n_digits, by_low, 0u);
  std::exclusive_scan(by_high, by_high + n_digits, by_high, 0u);
  for (Index p = 0; p < n; ++p) spare[by_low[key_of(pairs[p].value) & mask]++] = pairs[p];
  for (Index p = 0; p < n; ++p) pairs[by_high[key_of(spare[p].value) >> digit_bits]++] = spare[p];
}

void sort_bucket(Pair* pairs, Index n, Pair* spare, int depth) {
  if (n <= kInsertionLimit) return insertion_sort(pairs, n);
  const ValueRange range = range_of(pairs, n);
  if (range.low == range.high) return;
  if (depth == kMaxDepth) {
    return std::sort(pairs, pairs + n, [](const Pair& a, const Pair& b) { return a.value < b.value; });
  }
  const int digit_bits = std::min<int>(std::bit_width(static_cast<std::uint64_t>(n)) / 2 + 3, kMaxDigitBits);
  const Bins key_of(range, Index{1} << 2 * digit_bits);
  radix_sort(pairs, n, spare, key_of, digit_bits);
  for (Index end = 1; end < n; ++end) {
    if (pairs[end - 1].value <= pairs[end].value) continue;
    const int key = key_of(pairs[end].value);
    Index begin = end;
    while (begin > 0 && key_of(pairs[begin - 1].value) == key) --begin;
    while (end < n && key_of(pairs[end].value) == key) ++end;
    sort_bucket(pairs + begin, end - begin, spare, depth + 1);
  }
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
      Pair* place = sorted + next[bucket_of(value)]++;
      *place = {value, i, j};
      __builtin_prefetch(place + kLookAhead, 1);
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
