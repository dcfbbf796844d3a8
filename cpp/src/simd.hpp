// Vectors of the width of the instruction set being compiled. Only for *.simd.cpp files.
//
// Such a file keeps all its code in namespace regnet::REGNET_ISA and works on plain pointers. It must not
// emit inline functions or templates from elsewhere (std::vector, std::sort): the linker keeps one copy of
// each, and an AVX copy would crash an older processor. .ci/native checks this.
#pragma once

#include <cstdint>

#include "dispatch.hpp"

namespace regnet::REGNET_ISA {

inline constexpr int kVectorBytes = REGNET_VECTOR_BYTES;

#if defined(__aarch64__) || REGNET_VECTOR_BYTES == 64
inline constexpr int kVectorRegisters = 32;
#else
inline constexpr int kVectorRegisters = 16;
#endif

template <class T>
struct VecOf {
  typedef T type __attribute__((vector_size(kVectorBytes)));
};

template <class T>
using Vec = typename VecOf<T>::type;

template <class T>
inline constexpr int kLanes = kVectorBytes / sizeof(T);

// Neither load nor store needs alignment.
template <class T>
inline Vec<T> load(const T* from) {
  Vec<T> vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class T>
inline void store(T* to, Vec<T> vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

template <class T>
inline Vec<T> splat(T value) {
  return value - Vec<T>{};
}

// These three take scalars or vectors.
template <class V>
inline V min(V a, V b) {
  return a < b ? a : b;
}

template <class V>
inline V max(V a, V b) {
  return a > b ? a : b;
}

template <class V>
inline V abs(V a) {
  return max(a, -a);
}

template <class V>
inline auto sum_lanes(V vector) {
  auto total = vector[0];
  for (unsigned lane = 1; lane < sizeof vector / sizeof total; ++lane) total += vector[lane];
  return total;
}

template <class V>
inline auto max_lanes(V vector) {
  auto largest = vector[0];
  for (unsigned lane = 1; lane < sizeof vector / sizeof largest; ++lane) largest = max(largest, vector[lane]);
  return largest;
}

}  // namespace regnet::REGNET_ISA
