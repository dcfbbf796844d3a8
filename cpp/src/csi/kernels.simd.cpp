#include "csi/kernels.hpp"

#include "simd.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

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

inline void mark(Pair pair, std::uint64_t bit, std::uint64_t* below, Index n_words) {
  below[pair.i * n_words + pair.j / 64] |= bit << pair.j % 64;
  below[pair.j * n_words + pair.i / 64] |= bit << pair.i % 64;
}

#ifdef __AVX2__
// Vector extensions have no population count, so each half byte is looked up in a table.
inline int count_common(const std::uint64_t* a, const std::uint64_t* b, Index n_words) {
  const __m256i table =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
  const __m256i low_half = _mm256_set1_epi8(0x0f);
  __m256i counts = {};
  for (Index word = 0; word < n_words; word += kWordStep) {
    const __m256i bits = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(a + word)) &
                         _mm256_loadu_si256(reinterpret_cast<const __m256i*>(b + word));
    const __m256i by_byte = _mm256_shuffle_epi8(table, bits & low_half) +
                            _mm256_shuffle_epi8(table, _mm256_srli_epi16(bits, 4) & low_half);
    counts += _mm256_sad_epu8(by_byte, __m256i{});
  }
  const __m128i halves = _mm256_castsi256_si128(counts) + _mm256_extracti128_si256(counts, 1);
  return _mm_cvtsi128_si32(halves + _mm_unpackhi_epi64(halves, halves));
}
#else
inline int count_common(const std::uint64_t* a, const std::uint64_t* b, Index n_words) {
  int count = 0;
  for (Index word = 0; word < n_words; word += kWordStep) {
    for (Index w = word; w < word + kWordStep; ++w) count += __builtin_popcountll(a[w] & b[w]);
  }
  return count;
}
#endif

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
    __builtin_prefetch(counts + pair[kLookAhead].i * n + pair[kLookAhead].j, 1);
    const double threshold = pair->value - margin;
    // Two at a time and without a test for each, since a branch on every entry would be a coin toss.
    do {
      const bool first = next[0].value < threshold, second = next[1].value < threshold;
      mark(next[0], first, below, n_words);
      mark(next[1], second, below, n_words);
      next += first + second;
    } while (next->value < threshold);
    const int count = count_common(below + pair->i * n_words, below + pair->j * n_words, n_words);
    counts[pair->i * n + pair->j] = static_cast<std::uint16_t>(count);
  }
  sweep.n_marked = next - sorted;
}

}  // namespace regnet::REGNET_ISA
