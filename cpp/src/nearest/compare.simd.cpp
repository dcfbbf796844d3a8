#include "compare.hpp"

#include "simd.hpp"

namespace regnet::REGNET_ISA {
namespace {

constexpr Index kWidth = kLanes<float>;
constexpr Index kTileRows = kVectorRegisters == 32 ? 12 : 6;
static_assert(kStrip % kTileRows == 0 && kStrip < 32 && kPanel % (2 * kWidth) == 0);

// Locks a point's shortlist. It is held for a few nanoseconds, so waiting threads spin.
class Held {
 public:
  Held(Shortlists lists, Index row) : lock_(lists.slots + row * lists.stride), count_(lists.count) {
    while (__atomic_exchange_n(lock_, 1, __ATOMIC_ACQUIRE) != 0) {
    }
  }
  ~Held() { __atomic_store_n(lock_, 0, __ATOMIC_RELEASE); }

  float bound() const {
    return __builtin_bit_cast(float, static_cast<std::int32_t>(offers()[count_ - 1] >> 32));
  }

  // Without branches, since where an offer belongs cannot be predicted.
  void insert(float squared_distance, std::int32_t other) {
    constexpr Index kStep = kLanes<std::int64_t>;
    const std::int64_t offer = std::int64_t{__builtin_bit_cast(std::int32_t, squared_distance)} << 32 | other;
    std::int64_t* const best = offers();
    Vec<std::int64_t> repeats{};
    for (Index at = 0; at < count_; at += kStep) repeats |= load(best + at) == offer;
    const Vec<std::int64_t> offered = splat(sum_lanes(repeats) == 0 ? offer : Shortlists::kVacant);
    for (Index at = (count_ - 1) / kStep * kStep; at >= 0; at -= kStep)
      store(best + at, min(load(best + at), max(load(best + at - 1), offered)));
  }

 private:
  std::int64_t* offers() const { return lock_ + Shortlists::kHeader; }

  std::int64_t* const lock_;
  const Index count_;
};

// A strip against a panel. Bit q of a key's mask says that their distance is within the bound of that side.
struct Tile {
  float distances[kStrip][kPanel];
  std::int32_t for_queries[kPanel], for_keys[kPanel];
};

void measure(Party strip, Party panels, Index first_key, Index width, Tile& tile) {
  for (Index column = 0; column < kPanel; column += 2 * kWidth) {
    const float* const keys = panels.values + first_key * width + column;
    Vec<std::int32_t> for_queries[2] = {}, for_keys[2] = {};
    for (Index first = 0; first < strip.size; first += kTileRows) {
      const float* const queries = strip.values + first * width;
      Vec<float> products[kTileRows][2] = {};
      for (Index d = 0; d < width; ++d) {
        const Vec<float> low = load(keys + d * kPanel), high = load(keys + d * kPanel + kWidth);
#pragma GCC unroll 12
        for (Index q = 0; q < kTileRows; ++q) {
          const Vec<float> query = splat(queries[q * width + d]);
          products[q][0] += query * low;
          products[q][1] += query * high;
        }
      }
#pragma GCC unroll 12
      for (Index q = 0; q < kTileRows; ++q) {
#pragma GCC unroll 2
        for (Index v = 0; v < 2; ++v) {
          const Index query = first + q, key = first_key + column + v * kWidth;
          const Vec<float> norms = load(panels.squared_norms + key) + strip.squared_norms[query];
          const Vec<float> distance = max(norms - 2 * products[q][v], Vec<float>{});
          store(tile.distances[query] + column + v * kWidth, distance);
          for_queries[v] |= (distance <= strip.bounds[query]) & (1 << query);
          for_keys[v] |= (distance <= load(panels.bounds + key)) & (1 << query);
        }
      }
    }
    for (Index v = 0; v < 2; ++v) {
      store(tile.for_queries + column + v * kWidth, for_queries[v]);
      store(tile.for_keys + column + v * kWidth, for_keys[v]);
    }
  }
}

// Calls visit(query, key) for each set bit: every key's first, then every key's second, and so on. Most keys
// have one or none, and a loop over each key's own bits would be mispredicted.
template <class Visit>
void for_each_hit(std::int32_t* masks, Visit visit) {
  std::int32_t keys[kPanel], n_left = 0;
  for (std::int32_t key = 0; key < kPanel; ++key) {
    keys[n_left] = key;
    n_left += masks[key] != 0;
  }
  while (const std::int32_t n_keys = n_left) {
    n_left = 0;
    for (std::int32_t at = 0; at < n_keys; ++at) {
      const std::int32_t key = keys[at];
      visit(__builtin_ctz(masks[key]), key);
      keys[n_left] = key;
      n_left += (masks[key] &= masks[key] - 1) != 0;
    }
  }
}

void offer(Shortlists lists, Party party, Index place, float squared_distance, std::int32_t other) {
  Held list(lists, party.rows[place]);
  list.insert(squared_distance, other);
  party.bounds[place] = list.bound();
}

}  // namespace

void read_bounds(Shortlists lists, Party party) {
  for (Index place = 0; place < party.size; ++place) {
    const std::int64_t* const row = lists.slots + party.rows[place] * lists.stride;
    __builtin_prefetch(row, 1);
    __builtin_prefetch(row + lists.stride / 2, 1);
    __builtin_prefetch(row + lists.count + 1, 1);
  }
  for (Index place = 0; place < party.size; ++place)
    party.bounds[place] = Held(lists, party.rows[place]).bound();
}

void compare(Party strip, Party panels, Index width, bool mutual, Shortlists lists) {
  Tile tile;
  for (Index first = 0; first < panels.size; first += kPanel) {
    measure(strip, panels, first, width, tile);
    for_each_hit(tile.for_queries, [&](Index query, Index key) {
      offer(lists, strip, query, tile.distances[query][key], panels.rows[first + key]);
    });
    if (!mutual) continue;
    for_each_hit(tile.for_keys, [&](Index query, Index key) {
      offer(lists, panels, first + key, tile.distances[query][key], strip.rows[query]);
    });
  }
}

}  // namespace regnet::REGNET_ISA
