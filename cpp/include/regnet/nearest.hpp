// Nearest points by Euclidean distance, among the pairs that the caller chooses to compare.
#pragma once

#include <cstdint>
#include <span>

#include "regnet/team.hpp"

namespace regnet {

// Row-major coordinates.
template <class T>
struct Points {
  const T* values;
  Index size, width;
};

// Every query in one range of `rows` is compared with every key in another.
struct Meeting {
  Index first_query, last_query, first_key, last_key;
};

// The `count` nearest keys that each query meets, nearest first, or -1 where it meets too few. Ties go to
// the lower key, so neither the threads nor the order of the meetings change the result.
// If `keys` are the very array of `queries`, each distance serves both of its points.
void find_nearest(Points<float> queries, Points<float> keys, std::span<const std::int32_t> rows,
                  std::span<const Meeting> meetings, Index count, std::int32_t* nearest, Team& team);

// Measures the distance from each point to its candidates in float64, and keeps the k nearest other points.
// A point's candidates must be distinct, and more than k.
template <class T>
void rank_candidates(Points<T> points, const std::int32_t* candidates, Index n_candidates, Index k,
                     std::int32_t* nearest, double* distances, Team& team);

}  // namespace regnet
