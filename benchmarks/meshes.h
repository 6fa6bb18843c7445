// The unstructured meshes of the benchmarks: Delaunay triangles and tetrahedra on random points.
// They are the same on any number of threads.
#pragma once

#include <libqhull_r/libqhull_r.h>
#include <spla/backend/host/run_tasks.h>
#include <spla/direct/symbolic/symmetric_graph.h>
#include <spla/graph/symmetric_rcm.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "workloads.h"

namespace bench {

// In the order of the Z curve, in a square or cube that has one point for each unit of volume.
class point_cloud {
 public:
  point_cloud(int dimensions, int count)
      : dimensions_(dimensions), side_(std::pow(count, 1.0 / dimensions)), points_(count) {
    constexpr unsigned bits = 20;
    std::vector<std::pair<std::uint64_t, point>> keyed(count);
    for (int v = 0; v < count; ++v) {
      for (int axis = 0; axis < dimensions; ++axis) {
        const double share = uniform_from(key_of(v, axis));
        keyed[v].second.at(axis) = share * side_;
        const auto cell = static_cast<std::uint64_t>(share * (1U << bits));
        for (unsigned bit = 0; bit < bits; ++bit)
          keyed[v].first |= (cell >> bit & 1U) << (bit * dimensions + axis);
      }
    }
    std::ranges::sort(keyed);
    for (int v = 0; v < count; ++v) points_[v] = keyed[v].second;
  }

  // Each point's neighbours in the triangulation, but for the long edges that line the hull. Tiles
  // with this side are triangulated apart, each with a margin of its neighbours' points.
  [[nodiscard]] spla::detail::host_pattern neighbours(double tile_side) const {
    const auto across = static_cast<int>(std::ceil(side_ / tile_side));
    std::vector<column_list> later(points_.size());
    const auto tiles = static_cast<std::size_t>(std::lround(std::pow(across, dimensions_)));
    spla::detail::run_tasks(0, tiles, [&](std::size_t tile, spla::detail::no_scratch) {
      box own;
      for (int axis = 0; axis < dimensions_; ++axis, tile /= across) {
        own.low.at(axis) = side_ * static_cast<double>(tile % across) / across;
        own.high.at(axis) = side_ * static_cast<double>(tile % across + 1) / across;
      }
      triangulate(own, later);
    });
    return spla::detail::graph_of_edges(static_cast<int>(later.size()), [&](const auto& visit) {
      for (int v = 0; v < std::ssize(later); ++v) {
        for (const int w : later[v]) visit(v, w);
      }
    });
  }

 private:
  using point = std::array<double, 3>;

  struct box {
    point low{};
    point high{1, 1, 1};

    [[nodiscard]] bool holds(const point& p, double margin) const {
      for (int axis = 0; axis < 3; ++axis) {
        if (p.at(axis) < low.at(axis) - margin || p.at(axis) >= high.at(axis) + margin)
          return false;
      }
      return true;
    }
  };

  // An empty ball this wide is all but impossible away from the hull.
  [[nodiscard]] double longest_edge() const { return dimensions_ == 2 ? 6 : 4; }

  [[nodiscard]] bool are_near(const point& p, const point& q) const {
    return std::hypot(p[0] - q[0], p[1] - q[1], p[2] - q[2]) < longest_edge();
  }

  // Lists, for each point in the box, its neighbours that come later in the order.
  void triangulate(const box& own, std::vector<column_list>& later) const {
    std::vector<int> nodes;
    std::vector<double> coordinates;
    for (int v = 0; v < std::ssize(points_); ++v) {
      if (!own.holds(points_[v], longest_edge())) continue;
      nodes.push_back(v);
      coordinates.insert(coordinates.end(), points_[v].begin(), points_[v].begin() + dimensions_);
    }
    const std::unique_ptr<qhT, void (*)(qhT*)> hull(new qhT, [](qhT* ended) {
      int unused = 0;
      qh_freeqhull(ended, False);
      qh_memfreeshort(ended, &unused, &unused);
      delete ended;
    });
    qh_zero(hull.get(), stderr);
    std::string options = "qhull d Qt Qbb Qz Q12";
    if (qh_new_qhull(hull.get(), dimensions_, static_cast<int>(nodes.size()), coordinates.data(),
                     False, options.data(), nullptr, stderr) != 0)
      throw std::runtime_error("Qhull could not triangulate the points");
    for (const facetT* cell = hull->facet_list; cell->next != nullptr; cell = cell->next) {
      if (cell->upperdelaunay != 0) continue;
      std::array<int, 4> corners{};
      const std::span<const setelemT> vertices(&cell->vertices->e[0], dimensions_ + 1);
      std::ranges::transform(vertices, corners.begin(), [&](const setelemT& vertex) {
        return nodes.at(qh_pointid(hull.get(), static_cast<vertexT*>(vertex.p)->point));
      });
      for (const int v : std::span(corners).first(vertices.size())) {
        if (!own.holds(points_[v], 0)) continue;
        for (const int w : std::span(corners).first(vertices.size())) {
          if (v < w && are_near(points_[v], points_[w]) && std::ranges::count(later[v], w) == 0)
            later[v].push_back(w);
        }
      }
    }
  }

  int dimensions_;
  double side_;
  std::vector<point> points_;
};

// A mesh's matrix with each of three orders of its nodes.
class mesh {
 public:
  static constexpr std::array orders{"curve", "rcm", "shuffled"};

  // With one unknown a node.
  static double entries_a_row(int dimensions) { return dimensions == 2 ? 7 : 16.3; }

  // With about so many entries.
  mesh(int dimensions, int unknowns, std::size_t entries) : unknowns_(unknowns) {
    const double per_node = entries_a_row(dimensions) * unknowns * unknowns;
    const auto nodes = static_cast<int>(std::max(static_cast<double>(entries) / per_node, 100.0));
    neighbours_ = point_cloud(dimensions, nodes).neighbours(dimensions == 2 ? 250 : 40);
  }

  [[nodiscard]] host_csr matrix(const std::string& order) const {
    std::vector<int> node_at(neighbours_.size());
    std::iota(node_at.begin(), node_at.end(), 0);
    if (order == "shuffled") std::ranges::sort(node_at, {}, hash);
    if (order == "rcm") {
      spla::permutation_matrix<int, spla::host_memory> P;
      spla::graph::symmetric_rcm(in_order(node_at, 1), P);
      node_at = spla::detail::inverse_permutation({P.permutation.begin(), P.permutation.end()});
    }
    return in_order(node_at, unknowns_);
  }

 private:
  [[nodiscard]] host_csr in_order(const std::vector<int>& node_at, int unknowns) const {
    const std::vector<int> place = spla::detail::inverse_permutation(node_at);
    return square_matrix(neighbours_.size() * unknowns, [&](int row, column_list& columns) {
      const int v = node_at[row / unknowns];
      for (int u = 0; u < unknowns; ++u) {
        columns.push_back(place[v] * unknowns + u);
        for (const int w : neighbours_[v]) columns.push_back(place[w] * unknowns + u);
      }
    });
  }

  int unknowns_;
  spla::detail::host_pattern neighbours_;
};

// Diffusion along the edges of a mesh, with random coefficients and a loss.
inline host_csr diffusion_on_mesh(const mesh& nodes, const std::string& order) {
  host_csr A = nodes.matrix(order);
  draw_values(A, true);
#pragma omp parallel for
  for (int row = 0; row < static_cast<int>(A.num_rows); ++row) {
    double sum = 0.01 * uniform_from(row);
    int diagonal = 0;
    for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      A.values[k] -= 1;
      if (A.column_indices[k] == row) {
        diagonal = k;
      } else {
        sum -= A.values[k];
      }
    }
    A.values[diagonal] = sum;
  }
  return A;
}

}  // namespace bench
