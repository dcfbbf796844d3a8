#include "walk/job.hpp"

#include <limits>

namespace regnet::walk {

// The residual after a sweep is the change that has yet to flow along an edge, less what relaxation overshot.
template <class Real>
std::vector<Real> Job<Real>::importance(bool in_place, double relaxation) const {
  std::vector<double> values(reach.size());
  for (const Stage& stage : system.stages) {
    const double overshoot = stage.cyclic ? 1 - 1 / relaxation : 0;
    for (Index node = stage.begin; node < stage.end; ++node) {
      if (backwards) {
        values[node] = stage.cyclic || !in_place ? (1 + overshoot) / reach[node] : 0;
        continue;
      }
      values[node] += overshoot * reach[node];
      const RowParts& row = system.rows[node];
      for (Index edge = in_place ? row.later : row.earlier; edge < system.rows[node + 1].earlier; ++edge) {
        values[system.sources[edge]] += system.weights[edge] * reach[node];
      }
    }
  }
  std::vector<Real> result(values.size());
  for (Index node = 0; const double value : values) {
    result[node++] = Real(std::min<double>(value, std::numeric_limits<Real>::max()));
  }
  return result;
}

template <class Real>
std::vector<std::uint8_t> Job<Real>::kept() const {
  std::vector<std::uint8_t> flags(system.n_nodes());
  for (const Node node : readout.columns) flags[node] = true;
  for (Index edge = system.outer.front(); edge < system.outer.back(); ++edge)
    flags[system.sources[edge]] = true;
  return flags;
}

// Summed errors add up over the stages; the largest error does not.
template <class Real>
bool Job<Real>::settled(const Stage& stage, Index first_lane, std::span<const Real> measures) const {
  const double share = backwards ? 1 : stage.error_share;
  for (Index lane = first_lane; const Real measure : measures) {
    if (measure > share * allowed[lane++]) return false;
  }
  return true;
}

template struct Job<float>;
template struct Job<double>;

}  // namespace regnet::walk
