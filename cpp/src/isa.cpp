#include "regnet/isa.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "dispatch.hpp"

namespace regnet {
namespace {

std::atomic<int>& level() {
  static std::atomic<int> level = static_cast<int>(instruction_sets().size()) - 1;
  return level;
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names{"baseline"};
#ifdef __x86_64__
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))) return names;
  names.emplace_back("avx2");
#ifdef REGNET_EMULATE_AVX512
  names.emplace_back("avx512-emulated");
#else
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    names.emplace_back("avx512");
  }
#endif
#endif
  return names;
}

int instruction_set_level() { return level(); }

std::string instruction_set() { return instruction_sets()[level()]; }

void use_instruction_set(const std::string& name) {
  const auto names = instruction_sets();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw std::invalid_argument("instruction set '" + name + "' is not available; the widest here is " +
                                names.back());
  }
  level() = static_cast<int>(found - names.begin());
}

}  // namespace regnet
