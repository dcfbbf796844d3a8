#pragma once

#include <cstdint>

#include "regnet/team.hpp"

namespace regnet {

// Sequence i is bases[offsets[i] .. offsets[i + 1]). A, C, G and T are 0 to 3; any other code is unknown.
struct Sequences {
  const std::uint8_t* bases;
  const Index* offsets;
  Index count;
};

// Motif m has rows offsets[m] .. offsets[m + 1] of `scores`, each with the scores of A, C, G and T.
struct Motifs {
  const std::int16_t* scores;
  const Index* offsets;
  const Index* thresholds;
  Index count;
};

// Sets sums (sequences x motifs) to the total score of the sites, on either strand, that reach the motif's
// threshold. A site lies within one sequence and holds no unknown base.
void sum_motif_sites(const Sequences& sequences, const Motifs& motifs, Index* sums, Team& team);

}  // namespace regnet
