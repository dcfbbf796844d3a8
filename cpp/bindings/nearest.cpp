#include "regnet/nearest.hpp"

#include <vector>

#include "bindings.hpp"

namespace regnet::bindings {
namespace {

template <class T>
Points<T> as_points(const Array<T>& array, Index width) {
  require_shape(array, {array.shape(0), width});
  return {array.data(), array.shape(0), width};
}

Array<std::int32_t> bound_find_nearest(const Array<float>& queries, const Array<float>& keys,
                                       const Array<std::int32_t>& rows, const Array<Index>& ranges,
                                       Index count, int n_threads) {
  const Points<float> from = as_points(queries, queries.shape(1)), to = as_points(keys, from.width);
  require_shape(ranges, {ranges.shape(0), 4});
  std::vector<Meeting> meetings;
  for (Index m = 0; m < ranges.shape(0); ++m)
    meetings.push_back({ranges.at(m, 0), ranges.at(m, 1), ranges.at(m, 2), ranges.at(m, 3)});
  const std::span all_rows(rows.data(), rows.size());
  Array<std::int32_t> nearest({from.size, count});
  std::int32_t* const out = nearest.mutable_data();
  run_released(n_threads, [&](Team& team) { find_nearest(from, to, all_rows, meetings, count, out, team); });
  return nearest;
}

template <class T>
py::tuple bound_rank_candidates(const Array<T>& values, const Array<std::int32_t>& candidates, Index k,
                                int n_threads) {
  const Points<T> points = as_points(values, values.shape(1));
  const Index n_candidates = candidates.shape(1);
  require_shape(candidates, {points.size, n_candidates});
  Array<std::int32_t> nearest({points.size, k});
  Array<double> distances({points.size, k});
  std::int32_t* const nearest_out = nearest.mutable_data();
  double* const distances_out = distances.mutable_data();
  run_released(n_threads, [&](Team& team) {
    rank_candidates(points, candidates.data(), n_candidates, k, nearest_out, distances_out, team);
  });
  return py::make_tuple(nearest, distances);
}

const Registration registration([](py::module_& module) {
  module.def("find_nearest", bound_find_nearest, "queries"_a.noconvert(), "keys"_a.noconvert(),
             "rows"_a.noconvert(), "meetings"_a.noconvert(), "count"_a, "n_threads"_a);
  module.def("rank_candidates", bound_rank_candidates<float>, "points"_a.noconvert(),
             "candidates"_a.noconvert(), "k"_a, "n_threads"_a);
  module.def("rank_candidates", bound_rank_candidates<double>, "points"_a.noconvert(),
             "candidates"_a.noconvert(), "k"_a, "n_threads"_a);
});

}  // namespace
}  // namespace regnet::bindings
