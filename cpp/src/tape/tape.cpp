// The tape's memory, and the way back along it.
#include "regnet/tape.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "flush_denormals.hpp"
#include "loops.hpp"
#include "regnet/buffer.hpp"

namespace regnet::tape {
namespace {

// Sizes differ a little from step to step, so they are rounded up to one of four in each doubling.
Index capacity_for(Index size) {
  const auto step = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(size)) / 4);
  return round_up(size + 1, std::max(step, kTapePadding));
}

void pad(const float* values, const Matrix& shape, float* out) {
  for (Index row = 0; row < shape.rows; ++row) {
    float* const end = std::copy_n(values + row * shape.columns, shape.columns, out + row * shape.stride);
    std::fill_n(end, shape.stride - shape.columns, 0.0f);
  }
}

}  // namespace

struct Tape::Spare {
  std::map<Index, std::vector<Buffer<float>>> by_capacity;
};

Tape::Tape(int n_threads) : team_(n_threads), spare_(std::make_shared<Spare>()) {}

Floats Tape::allocate(Index size) {
  const Index capacity = capacity_for(size);
  auto& free = spare_->by_capacity[capacity];
  if (free.empty()) free.emplace_back(capacity);
  float* const data = free.back().data();
  Floats floats(data, [spare = spare_, buffer = std::move(free.back())](float*) mutable {
    spare->by_capacity[std::ssize(buffer)].push_back(std::move(buffer));
  });
  free.pop_back();
  // The padding of a row of edge values, which the loops over edges leave alone.
  std::fill(data + std::max<Index>(size - kTapePadding, 0), data + size, 0.0f);
  return floats;
}

Tensor Tape::make(Index rows, Index columns, bool tracked) {
  const Index stride = round_up(columns, kTapePadding);
  return std::make_shared<Matrix>(Matrix{rows, columns, stride, tracked, allocate(rows * stride), nullptr});
}

Tensor Tape::tensor(const float* values, Index rows, Index columns, bool tracked) {
  const Tensor x = make(rows, columns, tracked);
  pad(values, *x, x->values.get());
  return x;
}

Tape::Sink Tape::sink(Matrix& x) {
  const bool begun = x.gradient != nullptr;
  if (!begun) x.gradient = allocate(padded_size(x));
  return {x.gradient.get(), begun};
}

void Tape::record(const Tensor& output, std::function<void(const float*)> step) {
  if (!output->tracked) return;
  steps_.emplace_back([output, step = std::move(step)] {
    if (const Floats gradient = std::exchange(output->gradient, nullptr)) step(gradient.get());
  });
}

void Tape::in_runs(Index n_items, Index size, const std::function<void(Index, Index)>& body) {
  team_.for_each(ceil_div(n_items, size), [&](Index task, int) {
    const FlushDenormals flush;
    body(task * size, std::min(size, n_items - task * size));
  });
}

void Tape::seed(Tensor x, const float* gradient) {
  Floats padded = allocate(padded_size(*x));
  pad(gradient, *x, padded.get());
  if (x->gradient) {
    pass_scaled(padded.get(), 1, *x);
  } else {
    x->gradient = std::move(padded);
  }
}

void Tape::backward() {
  for (auto steps = std::exchange(steps_, {}); !steps.empty(); steps.pop_back()) steps.back()();
}

}  // namespace regnet::tape
