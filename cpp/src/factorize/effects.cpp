#include "regnet/effects.hpp"

#include <cmath>
#include <iterator>
#include <stdexcept>

#include "factorize/pack.hpp"
#include "regnet/symmetry.hpp"

namespace regnet {
namespace {

constexpr Index kSmallestThreadedInput = 1 << 17;

template <class T>
PackedGroup pack(const T* matrix, Index n) {
  PackedGroup group;
  group.members.resize(n);
  const Index n_members = REGNET_DISPATCH(find_members<T>)(matrix, n, group.members.data());
  group.members.resize(n_members);
  group.members.resize(round_up(n_members, kPanelRows), static_cast<std::int32_t>(n));
  group.panels.resize(group.size() * group.size());
  const PackScan scan =
      REGNET_DISPATCH(fill_panels<T>)(matrix, n, group.members.data(), n_members, group.panels.data());
  if (!scan.valid || !std::isfinite(scan.energy) || scan.asymmetry > kSymmetryTolerance * scan.largest) {
    throw std::invalid_argument("effects must be symmetric, non-negative and within the range of float32");
  }
  group.energy = scan.energy;
  return group;
}

}  // namespace

template <class T>
void PackedEffects::append(const T* matrices, Index n_groups, Team& all_threads) {
  Team one_thread;
  Team& team = n_groups * n_tfs * n_tfs < kSmallestThreadedInput ? one_thread : all_threads;
  std::vector<PackedGroup> added(n_groups);
  team.for_each(n_groups, [&](Index k, int) { added[k] = pack(matrices + k * n_tfs * n_tfs, n_tfs); });
  groups.insert(groups.end(), std::move_iterator(added.begin()), std::move_iterator(added.end()));
}

template void PackedEffects::append(const float*, Index, Team&);
template void PackedEffects::append(const double*, Index, Team&);

double PackedEffects::energy() const {
  double total = 0;
  for (const auto& group : groups) total += group.energy;
  return total;
}

}  // namespace regnet
