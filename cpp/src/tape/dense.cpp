// The operations on whole matrices.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "loops.hpp"
#include "regnet/buffer.hpp"

namespace regnet::tape {
namespace {

constexpr Index kRows = 192, kValues = 8192;  // in a task
constexpr float kShortest = 1e-12f;

bool same_shape(const Matrix& a, const Matrix& b) { return a.rows == b.rows && a.columns == b.columns; }

// `values` has the shape of x, and `out` that of its transpose.
void flip(const Matrix& x, const float* values, float* out, bool add) {
  const Index stride = round_up(x.rows, kTapePadding);
  if (!add) std::fill_n(out, x.columns * stride, 0.0f);
  for (Index column = 0; column < x.columns; ++column) {
    for (Index row = 0; row < x.rows; ++row) out[column * stride + row] += values[row * x.stride + column];
  }
}

float length(const float* row, Index width) { return std::sqrt(REGNET_DISPATCH(tape_dot)(row, row, width)); }

}  // namespace

Tensor Tape::linear(Tensor x, Tensor weights, Tensor bias) {
  require(x->columns == weights->rows && (!bias || (bias->rows == 1 && bias->columns == weights->columns)));
  const auto multiply = REGNET_DISPATCH(tape_multiply);
  const Tensor y = make(x->rows, weights->columns, x->tracked || weights->tracked || (bias && bias->tracked));
  const Index width = y->stride;
  in_runs(x->rows, kRows, [&](Index first, Index count) {
    multiply({x->values.get() + first * x->stride, x->stride, 1}, weights->values.get(),
             bias ? bias->values.get() : nullptr, count, x->columns, width, y->values.get() + first * width,
             false);
  });
  record(y, [=, this](const float* gradient) {
    const auto sum_rows = REGNET_DISPATCH(tape_sum_rows);
    const Index n_runs = ceil_div(x->rows, kRows), size = padded_size(*weights);
    const Floats flipped = allocate(weights->columns * x->stride);
    const Floats of_weights = allocate(n_runs * size), of_bias = allocate(n_runs * width);
    if (x->tracked) flip(*weights, weights->values.get(), flipped.get(), false);
    const Sink to_x = x->tracked ? sink(*x) : Sink{};
    in_runs(x->rows, kRows, [&](Index first, Index count) {
      const float* const part = gradient + first * width;
      const Index run = first / kRows, at = first * x->stride;
      if (x->tracked) {
        multiply({part, width, 1}, flipped.get(), nullptr, count, weights->columns, x->stride, to_x.data + at,
                 to_x.add);
      }
      multiply({x->values.get() + at, 1, x->stride}, part, nullptr, x->columns, count, width,
               of_weights.get() + run * size, false);
      if (bias) sum_rows(part, count, width, of_bias.get() + run * width, false);
    });
    const auto sum_runs = [&](const Floats& parts, Matrix& to) {
      const Sink out = sink(to);
      sum_rows(parts.get(), n_runs, padded_size(to), out.data, out.add);
    };
    sum_runs(of_weights, *weights);
    if (bias) sum_runs(of_bias, *bias);
  });
  return y;
}

Tensor Tape::transpose(Tensor x) {
  const Tensor y = make(x->columns, x->rows, x->tracked);
  flip(*x, x->values.get(), y->values.get(), false);
  record(y, [=, this](const float* gradient) {
    const Sink out = sink(*x);
    flip(*y, gradient, out.data, out.add);
  });
  return y;
}

void Tape::pass_scaled(const float* gradient, float factor, Matrix& to) {
  const Sink out = sink(to);
  in_runs(padded_size(to), kValues, [&](Index at, Index size) {
    REGNET_DISPATCH(tape_combine)(factor, gradient + at, 1, out.add ? out.data + at : nullptr, size,
                                  out.data + at);
  });
}

Tensor Tape::combine(float a_factor, Tensor a, float b_factor, Tensor b) {
  require(!b || same_shape(*a, *b));
  const Tensor y = make(a->rows, a->columns, a->tracked || (b && b->tracked));
  in_runs(padded_size(*y), kValues, [&](Index at, Index size) {
    REGNET_DISPATCH(tape_combine)(a_factor, a->values.get() + at, b_factor,
                                  b ? b->values.get() + at : nullptr, size, y->values.get() + at);
  });
  record(y, [=, this](const float* gradient) {
    if (a->tracked) pass_scaled(gradient, a_factor, *a);
    if (b && b->tracked) pass_scaled(gradient, b_factor, *b);
  });
  return y;
}

Tensor Tape::blend(Tensor a, Tensor b, Tensor gate) {
  require(b && gate->rows == 1 && gate->columns == 1);
  const float share = 1 / (1 + std::exp(-*gate->values));
  const Tensor y = combine(1 - share, a, share, b);
  if (!gate->tracked) return y;
  y->tracked = true;
  // This runs before the step of `combine`, and leaves y's gradient to it.
  steps_.emplace_back([=, this] {
    if (!y->gradient) return;
    const auto dot = REGNET_DISPATCH(tape_dot);
    std::vector<double> parts(ceil_div(padded_size(*y), kValues));
    in_runs(padded_size(*y), kValues, [&](Index at, Index size) {
      const float* const gradient = y->gradient.get() + at;
      parts[at / kValues] =
          dot(gradient, b->values.get() + at, size) - dot(gradient, a->values.get() + at, size);
    });
    const float slope =
        share * (1 - share) * static_cast<float>(std::accumulate(parts.begin(), parts.end(), 0.0));
    seed(gate, &slope);
  });
  return y;
}

Tensor Tape::activate(Tensor x, Activation kind) {
  const Tensor y = make(x->rows, x->columns, x->tracked);
  in_runs(padded_size(*x), kValues, [&](Index at, Index size) {
    REGNET_DISPATCH(tape_activate)(kind, x->values.get() + at, size, y->values.get() + at);
  });
  record(y, [=, this](const float* gradient) {
    const Sink out = sink(*x);
    in_runs(padded_size(*x), kValues, [&](Index at, Index size) {
      REGNET_DISPATCH(tape_deactivate)(kind, x->values.get() + at, y->values.get() + at, gradient + at, size,
                                       out.data + at, out.add);
    });
  });
  return y;
}

Tensor Tape::normalize(Tensor x) {
  const auto mix = REGNET_DISPATCH(tape_combine);
  const Tensor y = make(x->rows, x->columns, x->tracked);
  const Index width = x->stride;
  in_runs(x->rows, kRows, [&](Index first, Index count) {
    for (Index at = first * width; at < (first + count) * width; at += width) {
      const float* const row = x->values.get() + at;
      mix(1 / std::max(length(row, width), kShortest), row, 0, nullptr, width, y->values.get() + at);
    }
  });
  record(y, [=, this](const float* gradient) {
    const Sink out = sink(*x);
    in_runs(x->rows, kRows, [&](Index first, Index count) {
      for (Index at = first * width; at < (first + count) * width; at += width) {
        const float* const unit = y->values.get() + at;
        const float before = length(x->values.get() + at, width), factor = 1 / std::max(before, kShortest);
        const float along = before < kShortest ? 0 : REGNET_DISPATCH(tape_dot)(gradient + at, unit, width);
        mix(factor, gradient + at, 1, out.add ? out.data + at : nullptr, width, out.data + at);
        mix(-factor * along, unit, 1, out.data + at, width, out.data + at);
      }
    });
  });
  return y;
}

}  // namespace regnet::tape
