// For tests: stands in for NVIDIA's header, so that unmodified kernels and launch code run on the CPU.
// It holds only what the kernels use.
#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>

#include "device_functions.hpp"

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorNoDevice,
  cudaErrorIllegalAddress,
  cudaErrorLaunchFailure,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
enum cudaStream_t { cudaStreamPerThread };

struct cudaFuncAttributes {};
struct cudaDeviceProp {
  const char* name;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
};

const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMalloc(void** pointer, std::size_t n_bytes);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t n_bytes, cudaMemcpyKind kind);
cudaError_t cudaMemset(void* to, int byte, std::size_t n_bytes);

namespace shim {

bool on_device(const void* pointer, std::size_t n_bytes);
cudaError_t launch(const cudaLaunchConfig_t& config, const std::function<void()>& thread);

// The least that any supported card allows a block.
inline constexpr std::size_t kMaxSharedBytes = 99 << 10;

template <class T>
bool device_can_read(const T& argument) {
  if constexpr (std::is_pointer_v<T>) return argument == nullptr || on_device(argument, 0);
  return std::is_trivially_copyable_v<T>;
}

}  // namespace shim

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, Kernel*) {
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel*, cudaFuncAttribute, std::size_t n_bytes) {
  return n_bytes <= shim::kMaxSharedBytes ? cudaSuccess : cudaErrorInvalidValue;
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  return [&](Parameters... copies) {
    if (!(shim::device_can_read(copies) && ...)) return cudaErrorIllegalAddress;
    return shim::launch(*config, [&] { kernel(copies...); });
  }(std::forward<Arguments>(arguments)...);
}
