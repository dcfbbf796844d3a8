// Device memory is host memory, filled with NaN and tracked, so that a pointer of the wrong side is caught.
#include <cuda_runtime.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

namespace {

constexpr std::size_t kDeviceBytes = std::size_t{1} << 30;
constexpr std::align_val_t kAlignment{256};
constexpr int kPoison = 0xff;

std::recursive_mutex device_mutex;
std::map<const char*, std::size_t> allocations;
std::size_t allocated_bytes = 0;

// The shim enforces the library's own cap, which tests that each call keeps within its budget.
std::size_t capacity() {
  const char* cap = std::getenv("REGNET_FAST_CUDA_MB");
  return cap == nullptr ? kDeviceBytes : static_cast<std::size_t>(std::atof(cap) * 1e6);
}

bool within_limits(const cudaLaunchConfig_t& config) {
  const dim3 grid = config.gridDim, block = config.blockDim;
  const std::size_t n_threads = std::size_t{block.x} * block.y * block.z;
  return n_threads >= 1 && n_threads <= 1024 && block.z <= 64 && grid.x < 1u << 31 && grid.y <= 65535 &&
         grid.z <= 65535 && config.dynamicSmemBytes <= shim::kMaxSharedBytes;
}

}  // namespace

bool shim::on_device(const void* pointer, std::size_t n_bytes) {
  const std::lock_guard lock(device_mutex);
  const auto* start = static_cast<const char*>(pointer);
  auto found = allocations.upper_bound(start);
  return found != allocations.begin() && (--found, start + n_bytes <= found->first + found->second);
}

cudaError_t shim::launch(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  if (!within_limits(config)) return cudaErrorInvalidConfiguration;
  const std::lock_guard lock(device_mutex);
  std::vector<unsigned char> shared(config.dynamicSmemBytes, kPoison);
  return run_grid(config.gridDim, config.blockDim, shared.data(), thread) ? cudaSuccess
                                                                          : cudaErrorLaunchFailure;
}

const char* cudaGetErrorString(cudaError_t error) {
  constexpr const char* kMessages[] = {"no error",
                                       "invalid argument",
                                       "out of memory",
                                       "invalid launch configuration",
                                       "no device",
                                       "a kernel was given host memory",
                                       "threads of a block wait at different barriers"};
  return kMessages[error];
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  *count = visible != nullptr && std::string_view(visible).empty() ? 0 : 1;
  return *count == 0 ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  properties->name = "emulated on the CPU";
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const std::lock_guard lock(device_mutex);
  *total = kDeviceBytes;
  *free = kDeviceBytes - std::min(kDeviceBytes, allocated_bytes);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, std::size_t n_bytes) {
  const std::lock_guard lock(device_mutex);
  if (allocated_bytes + n_bytes > capacity()) return cudaErrorMemoryAllocation;
  *pointer = std::memset(::operator new(n_bytes, kAlignment), kPoison, n_bytes);
  allocations[static_cast<const char*>(*pointer)] = n_bytes;
  allocated_bytes += n_bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* pointer) {
  if (pointer == nullptr) return cudaSuccess;
  const std::lock_guard lock(device_mutex);
  allocated_bytes -= allocations.extract(static_cast<const char*>(pointer)).mapped();
  ::operator delete(pointer, kAlignment);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t n_bytes, cudaMemcpyKind kind) {
  if (shim::on_device(to, n_bytes) != (kind != cudaMemcpyDeviceToHost) ||
      shim::on_device(from, n_bytes) != (kind != cudaMemcpyHostToDevice)) {
    return cudaErrorInvalidValue;
  }
  std::memcpy(to, from, n_bytes);
  return cudaSuccess;
}

cudaError_t cudaMemset(void* to, int byte, std::size_t n_bytes) {
  if (!shim::on_device(to, n_bytes)) return cudaErrorInvalidValue;
  std::memset(to, byte, n_bytes);
  return cudaSuccess;
}
