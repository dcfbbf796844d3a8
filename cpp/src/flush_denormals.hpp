#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace regnet {

// While it lives, this thread treats denormal numbers as zero. Many x86 processors take a hundred times
// longer over them, and decaying iterates are full of them.
class [[maybe_unused]] FlushDenormals {
#ifdef __x86_64__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushToZero | kDenormalsAreZero); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushToZero = 0x8000, kDenormalsAreZero = 0x40;
  const unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace regnet
