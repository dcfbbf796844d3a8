#include "motifs/filter.hpp"

#include "simd.hpp"

// Vector extensions offer neither a 16-entry byte lookup nor a saturating add.
#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace regnet::REGNET_ISA {
namespace {

using Bytes = Vec<std::uint8_t>;
constexpr int kRunVectors = 4;
static_assert(kRunVectors * kVectorBytes <= kLongestRun);

// total + table[index] in each lane, saturating at kHopeless.
inline Bytes add_loss(Bytes total, const std::uint8_t* table, Bytes index) {
#if defined(__AVX512BW__)
  const __m512i entries = _mm512_maskz_broadcast_i32x4(0xffff, _mm_loadu_si128((const __m128i*)table));
  return (Bytes)_mm512_adds_epu8((__m512i)total, _mm512_shuffle_epi8(entries, (__m512i)index));
#elif defined(__AVX2__) && REGNET_VECTOR_BYTES == 32
  const __m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i*)table));
  return (Bytes)_mm256_adds_epu8((__m256i)total, _mm256_shuffle_epi8(entries, (__m256i)index));
#elif defined(__aarch64__)
  return (Bytes)vqaddq_u8((uint8x16_t)total, vqtbl1q_u8(vld1q_u8(table), (uint8x16_t)index));
#else
  Bytes loss{};
  for (int lane = 0; lane < kVectorBytes; ++lane) loss[lane] = table[index[lane]];
  return total + min(loss, ~total);
#endif
}

// A bit for each lane that is below kHopeless.
inline std::uint64_t hopeful_lanes(Bytes total) {
#if defined(__AVX512BW__)
  return _mm512_cmpneq_epu8_mask((__m512i)total, _mm512_set1_epi8(-1));
#elif defined(__AVX2__) && REGNET_VECTOR_BYTES == 32
  return (std::uint32_t)~_mm256_movemask_epi8((__m256i)(total == kHopeless));
#else
  if (max_lanes((Vec<std::uint64_t>)~total) == 0) return 0;
  std::uint64_t lanes = 0;
  for (int lane = 0; lane < kVectorBytes; ++lane) lanes |= std::uint64_t{total[lane] != kHopeless} << lane;
  return lanes;
#endif
}

}  // namespace

Index filter_sites(const std::uint8_t* pairs, Index n_positions, const PairLosses* losses, Index n_losses,
                   std::int32_t* candidates) {
  Index n_candidates = 0;
  for (Index run = 0; run < n_positions; run += kRunVectors * kVectorBytes) {
    Bytes totals[2 * kRunVectors] = {};
    for (Index step = 0; step < n_losses; ++step) {
#pragma GCC unroll 8
      for (int i = 0; i < 2 * kRunVectors; ++i) {
        const Bytes index = load(pairs + run + 2 * step + i / 2 * kVectorBytes);
        totals[i] = add_loss(totals[i], losses[step].strand[i % 2], index);
      }
    }
    Bytes in_all = ~Bytes{};
#pragma GCC unroll 8
    for (const Bytes total : totals) in_all &= total;
    if (hopeful_lanes(in_all) == 0) continue;
#pragma GCC unroll 8
    for (int i = 0; i < 2 * kRunVectors; ++i) {
      for (std::uint64_t lanes = hopeful_lanes(totals[i]); lanes != 0; lanes &= lanes - 1) {
        const Index position = run + i / 2 * kVectorBytes + __builtin_ctzll(lanes);
        candidates[n_candidates++] = static_cast<std::int32_t>(2 * position + i % 2);
      }
    }
  }
  return n_candidates;
}

}  // namespace regnet::REGNET_ISA
