// A SIMD filter on 8-bit losses rules out nearly every position, and never a site. The rest are scored
// exactly.
#include "regnet/motifs.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "motifs/filter.hpp"

namespace regnet {
namespace {

constexpr Index kTile = 8192;  // positions that stay in the first-level cache while every motif passes
constexpr Index kSequencesATask = 64;

class Motif {
 public:
  Motif(const Motifs& motifs, Index index)
      : scores_(motifs.scores + 4 * motifs.offsets[index]),
        width_(motifs.offsets[index + 1] - motifs.offsets[index]),
        threshold_(motifs.thresholds[index]),
        losses_((width_ + 1) / 2) {
    Index best = 0;
    for (Index column = 0; column < width_; ++column) best += best_score(0, column);
    const Index ruinous_loss = std::max<Index>(best - threshold_, 0) + 1;
    for (Index column = 0; column < width_; column += 2) {
      for (int strand = 0; strand < 2; ++strand) {
        for (int pair = 0; pair < 16; ++pair) {
          const Index both = loss(strand, column, pair / 4) + loss(strand, column + 1, pair % 4);
          losses_[column / 2].strand[strand][pair] = std::min(both, ruinous_loss) * kHopeless / ruinous_loss;
        }
      }
    }
  }

  Index width() const { return width_; }
  const std::vector<PairLosses>& losses() const { return losses_; }

  std::optional<Index> site_score(const std::uint8_t* bases, int strand) const {
    Index total = 0;
    for (Index column = 0; column < width_; ++column) {
      if (bases[column] > 3) return std::nullopt;
      total += score(strand, column, bases[column]);
    }
    return total >= threshold_ ? std::optional(total) : std::nullopt;
  }

 private:
  // Read backwards, the scores are those of the reverse complement.
  Index score(int strand, Index column, int base) const {
    const Index entry = 4 * column + base;
    return scores_[strand == 0 ? entry : 4 * width_ - 1 - entry];
  }

  Index best_score(int strand, Index column) const {
    return std::max({score(strand, column, 0), score(strand, column, 1), score(strand, column, 2),
                     score(strand, column, 3)});
  }

  Index loss(int strand, Index column, int base) const {
    return column < width_ ? best_score(strand, column) - score(strand, column, base) : 0;
  }

  const std::int16_t* scores_;
  Index width_, threshold_;
  std::vector<PairLosses> losses_;
};

// Adds the sites that start at positions [begin, end) of the joined sequences.
void scan_tile(const Sequences& sequences, Index begin, Index end, const std::vector<Motif>& motifs,
               Index widest, Index* sums) {
  const Index n_positions = end - begin, n_bases = sequences.offsets[sequences.count];
  const Index n_motifs = std::ssize(motifs);
  const auto base = [&](Index i) { return begin + i < n_bases ? sequences.bases[begin + i] & 3 : 0; };
  std::vector<std::uint8_t> pairs(n_positions + kLongestRun + widest);
  for (Index i = 0; i < std::ssize(pairs); ++i) pairs[i] = 4 * base(i) + base(i + 1);

  std::vector<Index> owners(n_positions);
  Index owner =
      std::upper_bound(sequences.offsets, sequences.offsets + sequences.count, begin) - sequences.offsets - 1;
  for (Index i = 0; i < n_positions; ++i) {
    while (sequences.offsets[owner + 1] <= begin + i) ++owner;
    owners[i] = owner;
  }

  std::vector<std::int32_t> candidates(2 * (n_positions + kLongestRun));
  const auto filter = REGNET_DISPATCH(filter_sites);
  for (Index m = 0; m < n_motifs; ++m) {
    const Motif& motif = motifs[m];
    const Index n_candidates = filter(pairs.data(), n_positions, motif.losses().data(),
                                      std::ssize(motif.losses()), candidates.data());
    for (Index c = 0; c < n_candidates; ++c) {
      const Index i = candidates[c] / 2;
      if (i >= n_positions || begin + i + motif.width() > sequences.offsets[owners[i] + 1]) continue;
      sums[owners[i] * n_motifs + m] +=
          motif.site_score(sequences.bases + begin + i, candidates[c] % 2).value_or(0);
    }
  }
}

}  // namespace

void sum_motif_sites(const Sequences& sequences, const Motifs& motifs, Index* sums, Team& team) {
  std::vector<Motif> prepared;
  Index widest = 0;
  for (Index m = 0; m < motifs.count; ++m)
    widest = std::max(widest, prepared.emplace_back(motifs, m).width());
  team.for_each((sequences.count + kSequencesATask - 1) / kSequencesATask, [&](Index task, int) {
    const Index first = task * kSequencesATask, last = std::min(first + kSequencesATask, sequences.count);
    std::fill(sums + first * motifs.count, sums + last * motifs.count, 0);
    for (Index begin = sequences.offsets[first], end = sequences.offsets[last]; begin < end; begin += kTile) {
      scan_tile(sequences, begin, std::min(begin + kTile, end), prepared, widest, sums);
      team.checkpoint();
    }
  });
}

}  // namespace regnet
