#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>

namespace regnet {

// An uninitialised array. On Linux a large one asks for huge pages: faults on small pages are slow, and
// threads queue for them.
template <class T>
std::unique_ptr<T[]> make_scratch(std::int64_t size) {
  auto array = std::make_unique_for_overwrite<T[]>(size);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = 2 << 20;
  void* start = array.get();
  std::size_t n_bytes = size * sizeof(T);
  if (std::align(kHugePage, kHugePage, start, n_bytes))
    madvise(start, n_bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
  return array;
}

}  // namespace regnet
