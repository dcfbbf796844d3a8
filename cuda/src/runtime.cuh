// Checked calls, device memory and launches. Each host thread has its own stream, and copies wait for it.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "regnet/buffer.hpp"
#include "regnet/team.hpp"

namespace regnet::cuda {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xffffffffu;
// A block may use more shared memory than this only after launch() has asked for it.
inline constexpr std::size_t kDefaultSharedBytes = 48 << 10;

// Throws std::runtime_error unless `status` is success. `action` reads after "while".
void check(cudaError_t status, const char* action);

// The bytes that a call may allocate: most of what is free, and at most REGNET_FAST_CUDA_MB megabytes.
Index memory_budget();

// How many of n_items fit beside `fixed_bytes`, at least one; otherwise throws "out of memory".
// Call it before allocating.
Index items_that_fit(Index fixed_bytes, Index bytes_per_item, Index n_items, const std::string& what);

// Uninitialised device memory.
template <class T>
class DeviceBuffer {
 public:
  explicit DeviceBuffer(Index size) : size_(size) {
    if (size > 0) check(cudaMalloc(reinterpret_cast<void**>(&data_), size * sizeof(T)), "allocating memory");
  }
  explicit DeviceBuffer(std::span<const T> values) : DeviceBuffer(std::ssize(values)) {
    upload(values.data(), size_);
  }
  DeviceBuffer(DeviceBuffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(other.size_) {}
  // A destructor cannot throw. What cudaFree could report is sticky, so the next checked call reports it.
  ~DeviceBuffer() { cudaFree(data_); }

  T* data() const { return data_; }
  Index size() const { return size_; }

  void upload(const T* from, Index n, Index offset = 0) {
    if (n > 0) check(cudaMemcpy(data_ + offset, from, n * sizeof(T), cudaMemcpyHostToDevice), "uploading");
  }
  void download(T* to, Index n, Index offset = 0) const {
    if (n > 0) check(cudaMemcpy(to, data_ + offset, n * sizeof(T), cudaMemcpyDeviceToHost), "computing");
  }
  void zero() {
    if (size_ > 0) check(cudaMemset(data_, 0, size_ * sizeof(T)), "clearing memory");
  }

 private:
  T* data_ = nullptr;
  Index size_;
};

struct Grid {
  dim3 blocks, threads;
  std::size_t shared_bytes = 0;  // of dynamic_shared()
};

inline unsigned blocks_for(Index n_items, Index per_block) {
  return static_cast<unsigned>(ceil_div(n_items, per_block));
}

// Starts a kernel without waiting for it. An empty grid does nothing.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Grid grid, Arguments&&... arguments) {
  if (grid.blocks.x == 0 || grid.blocks.y == 0 || grid.blocks.z == 0) return;
  if (grid.shared_bytes > kDefaultSharedBytes) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(grid.shared_bytes)),
          "reserving shared memory");
  }
  cudaLaunchConfig_t config{};
  config.gridDim = grid.blocks;
  config.blockDim = grid.threads;
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = cudaStreamPerThread;
  check(cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...), "launching a kernel");
}

// The one place where the shim needs other code: C++ has no array that is sized at launch.
template <class T>
__device__ T* dynamic_shared() {
#ifdef __CUDACC__
  extern __shared__ __align__(16) unsigned char dynamic_shared_bytes[];
  return reinterpret_cast<T*>(dynamic_shared_bytes);
#else
  return static_cast<T*>(shim::dynamic_shared());
#endif
}

// Every lane of a full warp gets the same sum, in the same order each time.
template <class T>
__device__ T warp_sum(T value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(kAllLanes, value, distance);
  return value;
}

}  // namespace regnet::cuda
