#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

namespace regnet {

inline constexpr std::size_t kCacheLine = 64;

constexpr std::int64_t ceil_div(std::int64_t n, std::int64_t step) { return (n + step - 1) / step; }
constexpr std::int64_t round_up(std::int64_t n, std::int64_t step) { return ceil_div(n, step) * step; }

template <class T>
struct CacheLineAllocator {
  using value_type = T;
  CacheLineAllocator() = default;
  template <class U>
  CacheLineAllocator(const CacheLineAllocator<U>&) {}
  T* allocate(std::size_t n) {
    return static_cast<T*>(::operator new(n * sizeof(T), std::align_val_t{kCacheLine}));
  }
  void deallocate(T* pointer, std::size_t) { ::operator delete(pointer, std::align_val_t{kCacheLine}); }
  bool operator==(const CacheLineAllocator&) const = default;
};

// For uninitialised arrays that must start on a cache line.
template <class T>
struct alignas(kCacheLine) CacheLine {
  T values[kCacheLine / sizeof(T)];
};

// A vector that starts on a cache line, so that no SIMD load straddles two.
template <class T>
using Buffer = std::vector<T, CacheLineAllocator<T>>;

}  // namespace regnet
