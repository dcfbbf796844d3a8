// What CUDA offers inside a kernel. Floating-point atomics are left out on purpose: sums must repeat.
#pragma once

#include <math.h>

#include <concepts>
#include <cstdint>
#include <cstring>

#include "blocks.hpp"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __shared__ static  // one block runs at a time

struct alignas(16) float4 {
  float x, y, z, w;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct alignas(16) double2 {
  double x, y;
};

template <class T>
T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
T __ldg(const T* from) {
  return *from;
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(unsigned bits) { return __builtin_ffs(static_cast<int>(bits)); }

template <std::integral T>
T atomicAdd(T* total, T value) {
  return __atomic_fetch_add(total, value, __ATOMIC_RELAXED);
}

inline void __syncthreads(int line = __builtin_LINE()) { shim::meet_block(false, line); }
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) { return shim::meet_block(vote, line); }
inline void __syncwarp(unsigned mask = ~0u) { shim::meet_warp(mask); }

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = shim::shuffle(mask, bits, (shim::lane() & -width) | (source & (width - 1)));
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip) {
  return __shfl_sync(mask, value, shim::lane() ^ flip);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, int distance, int width = 32) {
  const int lane = shim::lane() % width;
  return __shfl_sync(mask, value, lane + distance < width ? lane + distance : lane, width);
}

inline unsigned __ballot_sync(unsigned mask, int vote) { return shim::ballot(mask, vote); }
inline int __any_sync(unsigned mask, int vote) { return shim::ballot(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return shim::ballot(mask, !vote) == 0; }
