#include "regnet/nearest.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>
#include <vector>

#include "compare.hpp"
#include "regnet/buffer.hpp"
#include "regnet/scratch.hpp"

namespace regnet {
namespace {

constexpr Index kRowsPerTask = 1024;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The sum of term(0) ... term(size - 1), in independent chains that the compiler can vectorise.
template <class T, class Term>
T add_up(Index size, Term term) {
  constexpr Index kChains = 8;
  T chains[kChains] = {}, total = 0;
  Index at = 0;
  for (; at + kChains <= size; at += kChains)
    for (Index chain = 0; chain < kChains; ++chain) chains[chain] += term(at + chain);
  for (; at < size; ++at) total += term(at);
  for (const T chain : chains) total += chain;
  return total;
}

template <class T>
void prefetch_point(Points<T> points, Index row) {
  for (Index d = 0; d < points.width; d += kCacheLine / sizeof(T))
    __builtin_prefetch(points.values + row * points.width + d);
}

// The storage of a Party, whose coordinates are interleaved in groups of kGroup points.
template <Index kGroup>
class PartyBuffer {
 public:
  PartyBuffer(Index capacity, Index width)
      : values_(capacity * width), squared_norms_(capacity), bounds_(capacity) {}

  Party fill(Points<float> points, std::span<const std::int32_t> rows) {
    const Index size = rows.size(), width = points.width;
    for (Index place = 0; place < size; ++place) {
      const float* const from = points.values + rows[place] * width;
      float* const to = values_.data() + place / kGroup * kGroup * width + place % kGroup;
      for (Index d = 0; d < width; ++d) to[d * kGroup] = from[d];
      squared_norms_[place] = add_up<float>(width, [&](Index d) { return from[d] * from[d]; });
    }
    std::fill(squared_norms_.begin() + size, squared_norms_.end(), kInfinity);
    return {size, rows.data(), values_.data(), squared_norms_.data(), bounds_.data()};
  }

 private:
  Buffer<float> values_, squared_norms_, bounds_;
};

void hold_meeting(Points<float> queries, Points<float> keys, std::span<const std::int32_t> rows,
                  Meeting meeting, Shortlists lists, Team& team) {
  const bool mutual = queries.values == keys.values && queries.size == keys.size;
  const Index n_keys = meeting.last_key - meeting.first_key;
  PartyBuffer<kPanel> key_buffer(round_up(n_keys, kPanel), keys.width);
  PartyBuffer<1> query_buffer(kStrip, keys.width);
  Party panels = key_buffer.fill(keys, rows.subspan(meeting.first_key, n_keys));
  if (mutual) REGNET_DISPATCH(read_bounds)(lists, panels);

  const bool with_itself =
      mutual && meeting.first_query == meeting.first_key && meeting.last_query == meeting.last_key;
  for (Index first = meeting.first_query; first < meeting.last_query; first += kStrip) {
    team.checkpoint();
    const Index last = std::min(first + kStrip, meeting.last_query);
    const Party strip = query_buffer.fill(queries, rows.subspan(first, last - first));
    REGNET_DISPATCH(read_bounds)(lists, strip);
    for (Index next = last; next < std::min(last + kStrip, meeting.last_query); ++next)
      prefetch_point(queries, rows[next]);
    if (with_itself) panels.size = last - meeting.first_key;  // later keys meet these points as queries
    REGNET_DISPATCH(compare)(strip, panels, keys.width, mutual, lists);
  }
}

void check_range(std::span<const std::int32_t> rows, Index first, Index last, Index n_points) {
  const auto outside = [&](std::int32_t row) { return row < 0 || row >= n_points; };
  if (first < 0 || first > last || last > std::ssize(rows) ||
      std::any_of(rows.begin() + first, rows.begin() + last, outside)) {
    throw std::invalid_argument("some points to compare do not exist");
  }
}

}  // namespace

void find_nearest(Points<float> queries, Points<float> keys, std::span<const std::int32_t> rows,
                  std::span<const Meeting> meetings, Index count, std::int32_t* nearest, Team& team) {
  if (count < 1) throw std::invalid_argument("count must be positive");
  const Index stride = Shortlists::kHeader + round_up(count, Shortlists::kPadding);
  const auto slots = make_scratch<std::int64_t>(queries.size * stride);
  for (Index row = 0; row < queries.size; ++row) {
    std::fill_n(&slots[row * stride], stride, Shortlists::kVacant);
    std::fill_n(&slots[row * stride], Shortlists::kHeader, 0);
  }
  team.for_each(meetings.size(), [&](Index task, int) {
    const Meeting meeting = meetings[task];
    check_range(rows, meeting.first_query, meeting.last_query, queries.size);
    check_range(rows, meeting.first_key, meeting.last_key, keys.size);
    hold_meeting(queries, keys, rows, meeting, {slots.get(), stride, count}, team);
  });
  for (Index row = 0; row < queries.size; ++row) {
    for (Index rank = 0; rank < count; ++rank)
      nearest[row * count + rank] =
          static_cast<std::int32_t>(slots[row * stride + Shortlists::kHeader + rank]);
  }
}

template <class T>
void rank_candidates(Points<T> points, const std::int32_t* candidates, Index n_candidates, Index k,
                     std::int32_t* nearest, double* distances, Team& team) {
  team.for_each(ceil_div(points.size, kRowsPerTask), [&](Index task, int) {
    std::vector<std::pair<double, std::int32_t>> ranked;
    for (Index row = task * kRowsPerTask; row < std::min((task + 1) * kRowsPerTask, points.size); ++row) {
      const std::span others(candidates + row * n_candidates, n_candidates);
      check_range(others, 0, n_candidates, points.size);
      for (const std::int32_t other : others) prefetch_point(points, other);
      ranked.clear();
      for (const std::int32_t other : others) {
        const T *a = points.values + row * points.width, *b = points.values + other * points.width;
        const auto square = [&](Index d) { return (double{a[d]} - b[d]) * (double{a[d]} - b[d]); };
        if (other != row) ranked.emplace_back(add_up<double>(points.width, square), other);
      }
      if (std::ssize(ranked) < k) throw std::invalid_argument("a point has too few candidates");
      std::sort(ranked.begin(), ranked.end());
      for (Index rank = 0; rank < k; ++rank) {
        distances[row * k + rank] = std::sqrt(ranked[rank].first);
        nearest[row * k + rank] = ranked[rank].second;
      }
    }
  });
}

template void rank_candidates(Points<float>, const std::int32_t*, Index, Index, std::int32_t*, double*,
                              Team&);
template void rank_candidates(Points<double>, const std::int32_t*, Index, Index, std::int32_t*, double*,
                              Team&);

}  // namespace regnet
