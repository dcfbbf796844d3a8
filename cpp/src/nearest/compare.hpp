#pragma once

#include <cstdint>

#include "dispatch.hpp"

namespace regnet {

inline constexpr Index kStrip = 24;  // the queries that pass over the keys together
inline constexpr Index kPanel = 32;  // the keys that are stored together, one coordinate after another

// Each point's best offers so far. An offer is a squared distance's bits above the other point's index, so
// offers compare as integers. A point's row holds a lock, a zero, and then its offers in ascending order.
struct Shortlists {
  static constexpr Index kHeader = 2, kPadding = 8;
  static constexpr std::int64_t kVacant = std::int64_t{0x7F7FFFFF} << 32 | 0xFFFFFFFF;

  std::int64_t* slots;
  Index stride, count;
};

// A copy of some points. A point's bound is at least the worst squared distance on its shortlist.
// Places beyond `size`, up to a whole strip or panel, have an infinite squared norm, and so meet no bound.
struct Party {
  Index size;
  const std::int32_t* rows;
  const float* values;
  const float* squared_norms;
  float* bounds;
};

// Offers each key to each query and, if `mutual`, each query to each key.
REGNET_FOR_EACH_ISA(void read_bounds(Shortlists lists, Party party);
                    void compare(Party strip, Party panels, Index width, bool mutual, Shortlists lists);)

}  // namespace regnet
