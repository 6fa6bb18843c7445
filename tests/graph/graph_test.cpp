// The graph algorithms, against textbook versions on lists of neighbours.
#include <spla/array2d.h>
#include <spla/graph/breadth_first_search.h>
#include <spla/graph/connected_components.h>
#include <spla/graph/hilbert_curve.h>
#include <spla/graph/maximal_independent_set.h>
#include <spla/graph/pseudo_peripheral.h>
#include <spla/graph/symmetric_rcm.h>
#include <spla/graph/vertex_coloring.h>

#include <climits>
#include <cmath>

#include "reference.h"

namespace graph_test {
namespace {

namespace graph = spla::graph;
using edge_list = test::entry_list<double>;
using numbers = std::vector<int>;
using lists = std::vector<numbers>;

lists lists_of(const edge_list& G, bool both_ways = true) {
  lists next(G.rows);
  for (const auto& e : G.entries) {
    if (e.row == e.column) continue;
    next[e.row].push_back(e.column);
    if (both_ways) next[e.column].push_back(e.row);
  }
  for (numbers& list : next) {
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
  }
  return next;
}

struct search {
  numbers order;
  numbers distance;
  numbers origin;

  search(const lists& next, numbers sources)
      : order(std::move(sources)), distance(next.size(), -1), origin(next.size(), -1) {
    for (const int v : order) {
      distance[v] = 0;
      origin[v] = v;
    }
    for (std::size_t head = 0; head < order.size(); ++head) {
      const int v = order[head];
      for (const int w : next[v]) {
        if (distance[w] != -1) continue;
        distance[w] = distance[v] + 1;
        origin[w] = origin[v];
        order.push_back(w);
      }
    }
  }
};

edge_list path(const numbers& vertices) {
  edge_list G{vertices.size(), vertices.size(), {}};
  for (std::size_t i = 1; i < vertices.size(); ++i) {
    G.entries.push_back({vertices[i - 1], vertices[i], 1});
    G.entries.push_back({vertices[i], vertices[i - 1], 1});
  }
  return G;
}

numbers counting(int size) {
  numbers vertices(size);
  std::iota(vertices.begin(), vertices.end(), 0);
  return vertices;
}

// The random ones are unsymmetric and unsorted, with duplicates, zeros and self-loops; the sparser
// fall into many components.
std::vector<edge_list> examples() {
  std::mt19937 random(1);
  std::vector<edge_list> all{{1, 1, {}}, {5, 5, {}}, {2, 2, {{1, 0, 0}, {1, 1, 1}}}};
  for (const auto& [size, longest] : {std::pair{12, 2}, {90, 200}, {400, 2}, {400, 4}, {3000, 6}}) {
    numbers lengths(size);
    for (int& length : lengths) length = test::below(random, longest);
    all.push_back(test::with_row_lengths<double>(random, lengths, size));
  }
  numbers vertices = counting(5000);
  all.push_back(path(vertices));
  std::ranges::shuffle(vertices, random);
  all.push_back(path(vertices));
  all.push_back({700, 700, {}});
  for (int v = 0; v < 700; ++v) all.back().entries.push_back({350, v, 1});
  return all;
}

TEST_CASE("breadth-first search follows edges from row to column") {
  for (const edge_list& G : examples()) {
    const int source = static_cast<int>(G.rows / 2);
    const lists next = lists_of(G, false);
    const numbers distance = search(next, {source}).distance;
    test::array<int> labels;
    graph::breadth_first_search(G.csr(), source, labels);
    CHECK(test::to_std(labels) == distance);

    numbers parents(G.rows, -1);
    parents[source] = -2;
    for (int v = static_cast<int>(G.rows) - 1; v >= 0; --v) {
      for (const int w : next[v]) {
        if (distance[v] >= 0 && distance[w] == distance[v] + 1) parents[w] = v;
      }
    }
    graph::breadth_first_search(G.coo(), source, labels, false);
    CHECK(test::to_std(labels) == parents);
  }
}

TEST_CASE("components are numbered by their lowest vertices") {
  for (const edge_list& G : examples()) {
    const lists next = lists_of(G);
    numbers expected(G.rows, -1);
    int count = 0;
    for (const int v : counting(static_cast<int>(G.rows))) {
      if (expected[v] != -1) continue;
      for (const int w : search(next, {v}).order) expected[w] = count;
      ++count;
    }
    test::array<int> labels;
    CHECK(graph::connected_components(G.csr(), labels) == count);
    CHECK(test::to_std(labels) == expected);
  }
}

TEST_CASE("colouring is greedy in the order of the vertices") {
  for (const edge_list& G : examples()) {
    const lists next = lists_of(G);
    numbers expected(G.rows, -1);
    for (std::size_t v = 0; v < G.rows; ++v) {
      int color = 0;
      while (std::ranges::any_of(next[v], [&](int w) { return expected[w] == color; })) ++color;
      expected[v] = color;
    }
    test::array<int> colors;
    CHECK(graph::vertex_coloring(G.csr(), colors) == std::ranges::max(expected) + 1);
    CHECK(test::to_std(colors) == expected);
  }
}

TEST_CASE("an independent set keeps its distance, and leaves no room") {
  for (const edge_list& G : examples()) {
    const lists next = lists_of(G);
    for (const int k : {0, 1, 2, 9, G.rows < 1000 ? INT_MAX : 3}) {
      test::array<int> stencil;
      const std::size_t count = graph::maximal_independent_set(G.csr(), stencil, k);
      const numbers flags = test::to_std(stencil);
      numbers members = counting(static_cast<int>(G.rows));
      std::erase_if(members, [&](int v) { return flags[v] == 0; });
      CHECK(count == members.size());

      // The closest two members meet across an edge between their territories.
      const search near(next, members);
      CHECK(near.order.size() == G.rows);
      CHECK(std::ranges::max(near.distance) <= k);
      CHECK(std::ranges::none_of(G.entries, [&](const auto& e) {
        return near.origin[e.row] != near.origin[e.column] &&
               near.distance[e.row] + near.distance[e.column] < k;
      }));
    }
  }
}

TEST_CASE("a pseudo-peripheral vertex is as far out as one of those farthest from it") {
  for (const edge_list& G : examples()) {
    const lists next = lists_of(G);
    test::array<int> levels;
    const int vertex = graph::pseudo_peripheral_vertex(G.csr(), levels);
    CHECK(graph::pseudo_peripheral_vertex(G.csr()) == vertex);
    const search from_it(next, {vertex});
    CHECK(test::to_std(levels) == from_it.distance);
    const int depth = std::ranges::max(from_it.distance);
    CHECK((depth == 0) == G.entries.empty());
    CHECK(std::ranges::any_of(from_it.order, [&](int v) {
      return from_it.distance[v] == depth && std::ranges::max(search(next, {v}).distance) == depth;
    }));
  }
}

TEST_CASE("symmetric_rcm reverses Cuthill and McKee's queue, a component at a time") {
  spla::permutation_matrix<int, test::space> P;
  for (const edge_list& G : examples()) {
    lists next = lists_of(G);
    for (numbers& list : next) {
      std::ranges::sort(list, {}, [&](int v) { return std::pair(next[v].size(), v); });
    }
    graph::symmetric_rcm(G.csr(), P);
    REQUIRE(P.num_rows == G.rows);
    const numbers places = test::to_std(P.permutation);
    numbers order(G.rows);
    for (std::size_t v = 0; v < G.rows; ++v) order.at(G.rows - 1 - places[v]) = static_cast<int>(v);
    numbers expected;
    while (expected.size() < G.rows) {
      const search component(next, {order[expected.size()]});
      expected.insert(expected.end(), component.order.begin(), component.order.end());
    }
    CHECK(order == expected);
  }

  const edge_list line = path({4, 2, 0, 5, 1, 3});
  graph::symmetric_rcm(line.csr<long>(), P);
  auto G = line.csr();
  P.symmetric_permute(G);
  CHECK(test::to_std(G.column_indices) == numbers{1, 0, 2, 1, 3, 2, 4, 3, 5, 4});
}

TEST_CASE("graphs with no vertices work, and bad input leaves the output alone") {
  const auto empty = edge_list{}.csr();
  test::array<int> labels(2);
  spla::permutation_matrix<int, test::space> P(2);
  CHECK(graph::connected_components(empty, labels) == 0);
  CHECK(graph::vertex_coloring(empty, labels) == 0);
  CHECK(graph::maximal_independent_set(empty, labels) == 0);
  graph::symmetric_rcm(empty, P);
  CHECK(labels.size() + P.num_rows == 0);

  labels = numbers{7, 7};
  auto G = path({0, 1, 2}).csr();
  const auto refuses = [](const auto& call, std::string_view words) {
    test::check_throws<spla::invalid_input_exception>(call, {words});
  };
  refuses([&] { graph::pseudo_peripheral_vertex(empty, labels); }, "no vertices");
  refuses([&] { graph::breadth_first_search(G, 3, labels); }, "source is 3");
  refuses([&] { graph::maximal_independent_set(G, labels, SIZE_MAX); }, "negative");
  refuses([&] { graph::vertex_coloring(test::sample<double>().csr(), labels); }, "4 x 3");
  refuses([&] { graph::connected_components(G, labels.subarray(0, 2)); }, "view has 2");
  G.column_indices[1] = 3;
  test::check_throws<spla::format_exception>([&] { graph::vertex_coloring(G, labels); },
                                             {"column_indices[1] is 3"});
  CHECK(test::to_std(labels) == numbers{7, 7});
}

TEST_CASE("a Hilbert curve steps between neighbours, and is cut into equal parts") {
  for (const int axes : {2, 3}) {
    const int size = axes == 2 ? 256 : 512;
    const int side = axes == 2 ? 16 : 8;
    spla::array2d<double, spla::host_memory> points(size, axes);
    for (int v = 0; v < size; ++v) {
      for (int axis = 0, rest = v; axis < axes; ++axis, rest /= side) {
        points(v, axis) = 3.0 * (rest % side) - 100 * axis;
      }
    }
    spla::array2d<double, test::space> coords = points;
    test::array<int> parts;
    graph::hilbert_curve(coords, size + 5, parts);
    const numbers places = test::to_std(parts);
    numbers order(size);
    for (int v = 0; v < size; ++v) order.at(places[v]) = v;
    std::vector<double> steps(size - 1);
    for (int i = 0; i + 1 < size; ++i) {
      for (int axis = 0; axis < axes; ++axis) {
        steps[i] += std::abs(points(order[i], axis) - points(order[i + 1], axis));
      }
    }
    CHECK(steps == std::vector<double>(size - 1, 3));

    graph::hilbert_curve(coords, 7, parts);
    const numbers labels = test::to_std(parts);
    CHECK(std::ranges::is_sorted(order, {}, [&](int v) { return labels[v]; }));
    for (int part = 0; part < 7; ++part) {
      CHECK(std::ranges::count(labels, part) == (size + 6 - part) / 7);
    }

    coords(9, 1) = INFINITY;
    test::check_throws<spla::numerical_exception>([&] { graph::hilbert_curve(coords, 2, parts); },
                                                  {"coordinate 1 of point 9"});
    test::check_throws<spla::invalid_input_exception>(
        [&] { graph::hilbert_curve(coords, 0, parts); }, {"parts_wanted is 0"});
    CHECK(test::to_std(parts) == labels);
    for (const std::size_t count : {0, 4}) {
      graph::hilbert_curve(spla::array2d<double, test::space>(count, axes, 1.0), 4, parts);
      CHECK(test::to_std(parts) == counting(static_cast<int>(count)));
    }
  }
}

}  // namespace
}  // namespace graph_test
