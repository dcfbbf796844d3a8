#include "csi/kernels.hpp"

#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

template <class V>
struct Extremes {
  V low, high, asymmetry = {}, zero_if_finite = {};

  void add(V value, V mirrored) {
    const V difference = value - mirrored;
    low = min(low, value);
    high = max(high, value);
    asymmetry = max(asymmetry, abs(difference));
    zero_if_finite += difference * 0.0;
  }
};

inline void set_bit(std::uint64_t* row, unsigned bit) { row[bit / 64] |= std::uint64_t{1} << (bit % 64); }

inline int count_common(const std::uint64_t* a, const std::uint64_t* b, Index n_words) {
  int count = 0;
  for (Index word = 0; word < n_words; word += kWordStep) {
    for (Index w = word; w < word + kWordStep; ++w) count += __builtin_popcountll(a[w] & b[w]);
  }
  return count;
}

}  // namespace

MatrixScan scan_rows(const double* matrix, Index n, Index begin, Index end) {
  constexpr int kWidth = kLanes<double>;
  Extremes<double> all{matrix[0], matrix[0]};
  Extremes<Vec<double>> lanes{splat(matrix[0]), splat(matrix[0])};
  Index j = begin;
  for (; j + kWidth <= n; j += kWidth) {
    for (Index i = begin; i < end; ++i) {
      Vec<double> mirrored = {};
      for (int lane = 0; lane < kWidth; ++lane) mirrored[lane] = matrix[(j + lane) * n + i];
      lanes.add(load(matrix + i * n + j), mirrored);
    }
  }
  for (; j < n; ++j) {
    for (Index i = begin; i < end; ++i) all.add(matrix[i * n + j], matrix[j * n + i]);
  }
  return {min(all.low, -max_lanes(-lanes.low)), max(all.high, max_lanes(lanes.high)),
          max(all.asymmetry, max_lanes(lanes.asymmetry)),
          all.zero_if_finite + sum_lanes(lanes.zero_if_finite) == 0};
}

void count_pairs(Sweep& sweep, Index begin, Index end) {
  const auto [sorted, n, n_words, margin, below, n_marked, counts] = sweep;
  const Pair* next = sorted + n_marked;
  for (const Pair* pair = sorted + begin; pair < sorted + end; ++pair) {
    for (const double threshold = pair->value - margin; next->value < threshold; ++next) {
      set_bit(below + next->i * n_words, next->j);
      set_bit(below + next->j * n_words, next->i);
    }
    const int count = count_common(below + pair->i * n_words, below + pair->j * n_words, n_words);
    counts[pair->i * n + pair->j] = static_cast<std::uint16_t>(count);
  }
  sweep.n_marked = next - sorted;
}

}  // namespace regnet::REGNET_ISA
