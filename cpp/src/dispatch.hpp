// Each *.simd.cpp is compiled once for each instruction set, into a namespace of that name.
//
//   REGNET_FOR_EACH_ISA(void scale(float* values, Index n);)   declares its functions, in a header;
//   REGNET_DISPATCH(scale)(values, n);                          calls the one that this processor runs.
#pragma once

#include <cstdint>

namespace regnet {

using Index = std::int64_t;

// Position of instruction_set() in instruction_sets().
int instruction_set_level();

template <class T>
T pick_for_processor(T baseline, T avx2, T avx512) {
  const T choices[] = {baseline, avx2, avx512};
  return choices[instruction_set_level()];
}

}  // namespace regnet

// clang-format off
#define REGNET_FOR_EACH_ISA(...)     \
  namespace baseline { __VA_ARGS__ } \
  namespace avx2 { __VA_ARGS__ }     \
  namespace avx512 { __VA_ARGS__ }
// clang-format on

#ifdef __x86_64__
#define REGNET_DISPATCH(name) pick_for_processor(baseline::name, avx2::name, avx512::name)
#else
#define REGNET_DISPATCH(name) baseline::name
#endif
