#include "regnet/product.hpp"

#include <algorithm>

#include "regnet/buffer.hpp"
#include "rows.hpp"

namespace regnet {

void sparse_product(const SparseRows& left, const float* right, Index n_inner, Index width, float* out,
                    Team& team) {
  constexpr Index kRows = 128;
  const Index padded = round_up(width, kProductPadding);
  Buffer<float> aligned(n_inner * padded);
  for (Index row = 0; row < n_inner; ++row)
    std::copy_n(right + row * width, width, aligned.data() + row * padded);

  team.for_each(ceil_div(left.n_rows, kRows), [&](Index task, int) {
    const Index first = task * kRows, last = std::min(first + kRows, left.n_rows);
    Buffer<float> sums(kRows * padded);
    REGNET_DISPATCH(multiply_sparse_rows)(left, first, last, aligned.data(), padded, sums.data());
    for (Index row = first; row < last; ++row) {
      std::copy_n(sums.data() + (row - first) * padded, width, out + row * width);
    }
  });
}

}  // namespace regnet
