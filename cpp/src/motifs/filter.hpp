#pragma once

#include <cstdint>

#include "dispatch.hpp"

namespace regnet {

// For two neighbouring columns of a motif: what each pair of bases loses against the best pair, on each
// strand. Losses are rounded down, on a scale where a total of kHopeless rules a site out.
struct PairLosses {
  std::uint8_t strand[2][16];
};

inline constexpr int kHopeless = 255;

// Positions are filtered in whole runs of at most this many, so arrays need that much room to spare.
inline constexpr Index kLongestRun = 256;

// Lists the positions that are not ruled out, as 2 * position + strand, and returns their number.
// pairs[i] is 4 * base[i] + base[i + 1].
REGNET_FOR_EACH_ISA(Index filter_sites(const std::uint8_t* pairs, Index n_positions, const PairLosses* losses,
                                       Index n_losses, std::int32_t* candidates);)

}  // namespace regnet
