#pragma once

#include <cstdint>

#include "dispatch.hpp"

namespace regnet {

// One entry of the upper triangle.
struct [[gnu::packed, gnu::aligned(4)]] Pair {
  double value;
  std::uint16_t i, j;
};

struct MatrixScan {
  double low, high, asymmetry;
  bool finite;
};

// Rows of the bit matrix are padded to a multiple of this many words.
inline constexpr Index kWordStep = 4;

// How many pairs ahead memory is prefetched. As many infinite values follow the sorted pairs.
inline constexpr Index kLookAhead = 16;

struct Sweep {
  const Pair* sorted;  // ascending
  Index n, n_words;
  double margin;
  std::uint64_t* below;  // n x n_words bits: whether corr[i, h] is among the first n_marked pairs
  Index n_marked;
  std::uint16_t* counts;  // n x n; the upper triangle is written
};

// scan_rows covers the upper triangle of rows [begin, end), and its mirror image.
// count_pairs fills in the counts of sorted[begin, end); `begin` must not fall from one call to the next.
REGNET_FOR_EACH_ISA(MatrixScan scan_rows(const double* matrix, Index n, Index begin, Index end);
                    void count_pairs(Sweep& sweep, Index begin, Index end);)

}  // namespace regnet
