#include "regnet/cuda/device.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "runtime.cuh"

namespace regnet::cuda {
namespace {

// The rest covers the allocator's rounding, and the code of kernels not yet loaded.
constexpr double kUsableShare = 0.85;

__global__ void do_nothing() {}

std::string megabytes(Index n_bytes) { return std::to_string(ceil_div(n_bytes, 1'000'000)) + " MB"; }

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that a later call does not report it again
  throw std::runtime_error(std::string("CUDA failed while ") + action + ": " + cudaGetErrorString(status));
}

std::string status() {
  int driver_version = 0, n_devices = 0;
  if (cudaDriverGetVersion(&driver_version) != cudaSuccess || driver_version == 0) {
    return "no driver: the NVIDIA driver is not installed";
  }
  cudaError_t error = cudaGetDeviceCount(&n_devices);
  if (error == cudaErrorNoDevice || (error == cudaSuccess && n_devices == 0)) {
    return "no device: check CUDA_VISIBLE_DEVICES";
  }
  cudaFuncAttributes attributes;
  if (error == cudaSuccess) error = cudaFuncGetAttributes(&attributes, do_nothing);
  if (error == cudaSuccess) return "available";
  cudaGetLastError();
  return std::string("unusable: ") + cudaGetErrorString(error);
}

std::string device_name() {
  int device = 0;
  cudaDeviceProp properties;
  check(cudaGetDevice(&device), "finding the device");
  check(cudaGetDeviceProperties(&properties, device), "describing the device");
  return properties.name;
}

Index memory_budget() {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "measuring free memory");
  double budget = kUsableShare * static_cast<double>(free);
  if (const char* text = std::getenv("REGNET_FAST_CUDA_MB")) {
    char* end = nullptr;
    const double cap = std::strtod(text, &end);
    if (*end != '\0' || !(cap > 0)) throw std::runtime_error("REGNET_FAST_CUDA_MB must be a positive number");
    budget = std::min(budget, cap * 1e6);
  }
  return static_cast<Index>(budget);
}

Index items_that_fit(Index fixed_bytes, Index bytes_per_item, Index n_items, const std::string& what) {
  const Index budget = memory_budget();
  if (fixed_bytes + bytes_per_item > budget) {
    throw std::runtime_error("CUDA is out of memory: " + what + " needs " +
                             megabytes(fixed_bytes + bytes_per_item) + ", and " + megabytes(budget) +
                             " can be used. Use device='cpu'.");
  }
  return std::min(n_items, (budget - fixed_bytes) / std::max<Index>(bytes_per_item, 1));
}

}  // namespace regnet::cuda
