// The parts of a walk::Job that stay on the device for all of its batches.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels.cuh"
#include "walk/job.hpp"

namespace regnet::cuda {

// Rows of edges, with the long ones cut into pieces.
struct RowPieces {
  std::vector<Index> offsets, piece_offsets{0}, piece_edges;

  explicit RowPieces(std::vector<Index> row_offsets) : offsets(std::move(row_offsets)) {
    for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
      const Index begin = offsets[row], end = offsets[row + 1];
      for (Index edge = begin; end - begin > kEdgesPerPiece && edge < end; edge += kEdgesPerPiece) {
        piece_edges.insert(piece_edges.end(), {edge, std::min(end, edge + kEdgesPerPiece)});
      }
      piece_offsets.push_back(std::ssize(piece_edges) / 2);
    }
  }

  Index bytes() const { return sizeof(Index) * (2 * offsets.size() + piece_edges.size()); }
};

class DeviceRows {
 public:
  explicit DeviceRows(const RowPieces& rows)
      : host(rows),
        offsets_(rows.offsets),
        piece_offsets_(rows.piece_offsets),
        piece_edges_(rows.piece_edges) {}

  template <class Real>
  Edges<Real> edges(const Node* sources, const Real* weights) const {
    return {offsets_.data(), piece_offsets_.data(), piece_edges_.data(), sources, weights};
  }

  const RowPieces& host;

 private:
  DeviceBuffer<Index> offsets_, piece_offsets_, piece_edges_;
};

class DeviceSparse {
 public:
  explicit DeviceSparse(const walk::Sparse& matrix)
      : offsets_(matrix.offsets), columns_(matrix.columns), values_(matrix.values) {}

  static Index bytes(const walk::Sparse& matrix) {
    return 8 * matrix.offsets.size() + 12 * matrix.values.size();
  }
  SparseView view() const { return {offsets_.data(), columns_.data(), values_.data()}; }

 private:
  DeviceBuffer<Index> offsets_;
  DeviceBuffer<Node> columns_;
  DeviceBuffer<double> values_;
};

template <class Real>
struct DeviceGraph {
  DeviceRows own, outer;
  DeviceSparse starts, readout;
  DeviceBuffer<Node> sources;
  DeviceBuffer<Real> weights, importance;
  DeviceBuffer<std::uint8_t> kept;
  DeviceBuffer<double> lane_scales;

  DeviceGraph(const walk::Job<Real>& job, const RowPieces& own_rows, const RowPieces& outer_rows)
      : own(own_rows),
        outer(outer_rows),
        starts(job.starts),
        readout(job.readout),
        sources(std::span<const Node>(job.system.sources.get(), job.system.n_edges())),
        weights(std::span<const Real>(job.system.weights.get(), job.system.n_edges())),
        importance(job.importance(false, 1)),
        kept(job.kept()),
        lane_scales(job.lane_scales) {}

  static Index bytes(const walk::Job<Real>& job, const RowPieces& own_rows, const RowPieces& outer_rows) {
    return own_rows.bytes() + outer_rows.bytes() + DeviceSparse::bytes(job.starts) +
           DeviceSparse::bytes(job.readout) + job.system.n_edges() * (sizeof(Node) + sizeof(Real)) +
           job.system.n_nodes() * (sizeof(Real) + 1) + job.n_lanes() * sizeof(double);
  }
};

}  // namespace regnet::cuda
