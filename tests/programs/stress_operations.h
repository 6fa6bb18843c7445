// One call of each part of the library, on shared inputs, for the tests that repeat them all.
#pragma once

#include <spla/all.h>
#include <spla/dense.h>
#include <spla/direct/cholesky.h>
#include <spla/direct/mixed_cholesky.h>

#include <functional>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "support.h"

namespace test::stress {

using spla::context;
using matrix = spla::csr_matrix<int, double, space>;
using block = spla::array2d<double, space>;
using multigrid = spla::precond::aggregation::smoothed_aggregation<int, double, space>;

struct inputs {
  static constexpr std::size_t size = 512;

  matrix A;
  matrix twice;  // 2 A
  spla::coo_matrix<int, double, space> triplets;
  block D;
  block B{size, 3, 1.0};
  array<double> b = spla::random_array<double>(size);
  std::string text;

  inputs() {
    spla::gallery::poisson7pt(A, 8, 8, 8);
    spla::add(A, A, twice);
    triplets = A;
    spla::gallery::poisson5pt(D, 5, 5);
    std::ostringstream stream;
    spla::io::write_matrix_market_stream(A, stream);
    text = stream.str();
  }
};

// Only x has the size that it needs, so that the others have to grow.
struct outputs {
  matrix C;
  block X;
  block Y;
  array<double> x;
  array<double> values;
  array<int> labels;

  explicit outputs(const context& ctx)
      : C(ctx, 2, 2, 0),
        X(ctx, 2, 2, 3.0),
        Y(ctx, 1, 2, 4.0),
        x(ctx, inputs::size, 5.0),
        values(ctx, 2, 6.0),
        labels(ctx, 2, 7) {}

  [[nodiscard]] std::vector<double> numbers(const context& ctx) const {
    std::vector<double> all;
    const auto append = [&](const auto&... arrays) {
      std::vector<double> part;
      ((spla::copy(ctx, arrays, part), all.insert(all.end(), part.begin(), part.end())), ...);
    };
    append(C.row_offsets, C.column_indices, C.values, X.values, Y.values, x, values, labels);
    for (const std::size_t size : {C.num_rows, C.num_cols, C.num_entries, X.num_rows, Y.num_rows}) {
      all.push_back(static_cast<double>(size));
    }
    return all;
  }
};

struct operation {
  std::string name;
  std::function<void(const context& ctx, const inputs& in, outputs& out)> call;
};

#define SPLA_OPERATION(...)                                                                 \
  operation {                                                                               \
    #__VA_ARGS__, [](const context& ctx, [[maybe_unused]] const inputs& in, outputs& out) { \
      static_cast<void>(__VA_ARGS__);                                                       \
    }                                                                                       \
  }

inline void read_text(const context& ctx, const std::string& text, matrix& A) {
  std::istringstream stream(text);
  spla::io::read_matrix_market_stream(ctx, A, stream);
}

inline spla::monitor<double>& as_lvalue(spla::monitor<double>&& monitor) { return monitor; }

inline std::vector<operation> operations() {
  using namespace spla;
  constexpr std::size_t n = inputs::size;
  return {
      SPLA_OPERATION(convert(ctx, in.triplets, out.C)),
      SPLA_OPERATION(convert(ctx, hyb_matrix<int, double, space>(ctx, in.A), out.C)),
      SPLA_OPERATION(convert(ctx, in.A, out.X)),
      SPLA_OPERATION(assemble(ctx, out.C, n, n, in.triplets.column_indices, in.triplets.row_indices,
                              in.triplets.values)),
      SPLA_OPERATION(assembly_plan(ctx, n, n, in.triplets.column_indices, in.triplets.row_indices)
                         .assemble(ctx, out.C, in.triplets.values)),
      SPLA_OPERATION(read_text(ctx, in.text, out.C)),
      SPLA_OPERATION(gallery::elasticity3d(ctx, out.C, 3, 3, 3)),
      SPLA_OPERATION(multiply(ctx, 2.0, in.A, in.b, 1.0, out.x)),
      SPLA_OPERATION(multiply(ctx, 2.0, in.triplets, in.b, 1.0, out.x)),
      SPLA_OPERATION(multiply(ctx, 2.0, transposed(in.A), in.b, 1.0, out.x)),
      SPLA_OPERATION(multiply(ctx, spmv_plan(ctx, in.A), in.b, out.x)),
      SPLA_OPERATION(multiply(ctx, in.A, in.B, out.X)),
      SPLA_OPERATION(multiply(ctx, in.A, in.twice, out.C)),
      SPLA_OPERATION(product_plan(ctx, in.A, in.twice).multiply(ctx, in.A, in.twice, out.C)),
      SPLA_OPERATION(add(ctx, in.A, in.twice, out.C)),
      SPLA_OPERATION(transpose(ctx, in.A, out.C)),
      SPLA_OPERATION(submatrix(ctx, in.A, index_range(9, 99), index_range(0, 50), out.C)),
      SPLA_OPERATION(solve_triangular(ctx, in.A, out.x, in.b, triangle::lower)),
      SPLA_OPERATION(graph::breadth_first_search(ctx, in.A, 0, out.labels)),
      SPLA_OPERATION(graph::connected_components(ctx, in.A, out.labels)),
      SPLA_OPERATION(graph::vertex_coloring(ctx, in.A, out.labels)),
      SPLA_OPERATION(graph::maximal_independent_set(ctx, in.A, out.labels, 2)),
      SPLA_OPERATION(dense::inverse(ctx, in.D, out.X)),
      SPLA_OPERATION(dense::svd(ctx, in.D, out.X, out.values, out.Y)),
      SPLA_OPERATION(dense::eigh(ctx, in.D, out.values, out.X)),
      SPLA_OPERATION(direct::cholesky(ctx, in.A).solve(ctx, out.x, in.b)),
      SPLA_OPERATION(direct::mixed_cholesky(ctx, in.A).solve(ctx, out.x, in.b)),
      SPLA_OPERATION(krylov::cg(ctx, in.A, out.x, in.b)),
      SPLA_OPERATION(krylov::bicgstab(ctx, in.A, out.x, in.b)),
      SPLA_OPERATION(krylov::gmres(ctx, in.A, out.x, in.b, 10)),
      SPLA_OPERATION(krylov::minres(ctx, in.A, out.x, in.b)),
      SPLA_OPERATION(krylov::lsqr(ctx, in.A, out.x, in.b)),
      SPLA_OPERATION(krylov::cg(ctx, in.A, out.x, in.b, as_lvalue({ctx, in.b, 50, 1e-9}),
                                multigrid(ctx, in.A))),
      SPLA_OPERATION(krylov::gmres(ctx, in.A, out.x, in.b, 10, as_lvalue({ctx, in.b, 50, 1e-9}),
                                   precond::ilu0(ctx, in.A))),
      SPLA_OPERATION(eigen::lanczos(ctx, in.D, out.values, out.X, {})),
  };
}

#undef SPLA_OPERATION

// An object that was made from A: how it takes the values of 2 A, and how it is put to use.
struct refreshable {
  std::function<void()> refresh;
  std::function<void(array<double>& x)> use;
};

struct refreshable_maker {
  std::string name;
  std::function<refreshable(const context& ctx, const inputs& in)> make;
};

template <class Object, class... Settings>
refreshable_maker maker_of(const char* name, Settings... settings) {
  return {name, [=](const context& ctx, const inputs& in) {
            const auto object = std::make_shared<Object>(ctx, in.A, settings...);
            const auto use = [object, &ctx, &in](array<double>& x) {
              spla::multiply(ctx, *object, in.b, x);
            };
            return refreshable{[object, &ctx, &in] { object->update_values(ctx, in.twice); }, use};
          }};
}

inline std::vector<refreshable_maker> refreshables() {
  using namespace spla::precond;
  return {maker_of<spla::spmv_plan<int, double, space>>("spmv_plan"),
          maker_of<diagonal<double, space>>("diagonal"),
          maker_of<block_jacobi<double, space>>("block_jacobi", 4),
          maker_of<ilu0<double, space>>("ilu0"),
          maker_of<ic0<double, space>>("ic0"),
          maker_of<bridson_ainv<double, space>>("bridson_ainv"),
          maker_of<multigrid>("smoothed_aggregation")};
}

}  // namespace test::stress
