#include "scores/rows.hpp"

#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

using Floats = Vec<float>;
using Integers = Vec<std::int32_t>;
constexpr int kWidth = kLanes<float>;

// With 1 + x = m 2^e and m near 1, log m = 2 atanh((m - 1) / (m + 1)), whose series converges fast.
Floats log1p(Floats x) {
  constexpr std::int32_t kRootOfHalf = 0x3f3504f3;
  const Floats rounded = x + 1.0f;
  const Integers exponent = ((Integers)rounded - kRootOfHalf) >> 23;
  const Floats m = (Floats)((Integers)rounded - (exponent << 23));
  const Floats excess = exponent == 0 ? x : m - 1.0f;  // a small x does not survive the addition
  const Floats s = excess / (excess + 2.0f), t = s * s;
  const Floats series = 2.0f + t * (2.0f / 3 + t * (2.0f / 5 + t * (2.0f / 7 + t * (2.0f / 9))));
  return __builtin_convertvector(exponent, Floats) * 0.69314718f + s * series;
}

}  // namespace

bool log_row(const float* scores, Index n, float* logs) {
  Integers valid = splat<std::int32_t>(-1);
  const auto convert = [&](const float* from, float* to) {
    const Floats x = load(from);
    valid &= (x >= 0.0f) & (x <= __FLT_MAX__);
    store(to, log1p(x > 0.0f ? x : Floats{}));
  };
  Index j = 0;
  for (; j + kWidth <= n; j += kWidth) convert(scores + j, logs + j);
  float tail[kWidth] = {};
  __builtin_memcpy(tail, scores + j, (n - j) * sizeof(float));
  convert(tail, tail);
  __builtin_memcpy(logs + j, tail, (n - j) * sizeof(float));
  return sum_lanes(valid) == -kWidth;
}

Moments row_moments(const float* logs, Index n) {
  double sums[kWidth] = {}, squares[kWidth] = {};
  const auto add = [&](Index start, Index width) {
    for (Index lane = 0; lane < width; ++lane) {
      const double difference = logs[start + lane] - logs[0];
      sums[lane] += difference;
      squares[lane] += difference * difference;
    }
  };
  Index j = 0;
  for (; j + kWidth <= n; j += kWidth) add(j, kWidth);
  add(j, n - j);
  Moments total{};
  for (int lane = 0; lane < kWidth; ++lane) total = {total.sum + sums[lane], total.squares + squares[lane]};
  return total;
}

void add_to_columns(const float* logs, const float* first_row, Index n, double* sums, double* squares) {
  for (Index j = 0; j < n; ++j) {
    const double difference = logs[j] - first_row[j];
    sums[j] += difference;
    squares[j] += difference * difference;
  }
}

void mix_z_scores(float* logs, Index n, float mean, float scale, const float* means, const float* scales) {
  for (Index j = 0; j < n; ++j)
    logs[j] = max((logs[j] - mean) * scale + (logs[j] - means[j]) * scales[j], 0.0f);
}

}  // namespace regnet::REGNET_ISA
