// An approximate inverse of the Schur complement of a system with two fields.
//   spla::precond::field_split<int, spla::host_memory> split(n, spla::index_range(0, 6), rows);
//   spla::precond::schur_inverse S(A, split);
#pragma once

#include <spla/algebra/elementwise.h>
#include <spla/algebra/kept_entries.h>
#include <spla/algebra/scale.h>
#include <spla/blas/elementwise.h>
#include <spla/direct/detail/entry_counts.h>
#include <spla/iterative/inverse_diagonal.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>
#include <spla/precond/classical/classical_multigrid.h>
#include <spla/precond/detail/composite_operator.h>
#include <spla/precond/detail/held_operator.h>
#include <spla/precond/fields/field_split.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla {
namespace precond {

/// What stands for S = D - C inverse(A) B, the Schur complement of K = [A B; C D]. With Q the
/// diagonal of A, let L = D - C inverse(Q) B.
enum class schur_method : std::uint8_t {
  /// `diagonal` if A is Hermitian and most of its rows add up to zero. Otherwise `sparse` if A is
  /// Hermitian or most rows are far from that, and `commutator` if not.
  automatic,
  /// The diagonal of L. It suits an A like a Laplacian, as in Stokes flow.
  diagonal,
  /// The blend of Cahouet and Chabard: inverse(S) = m inverse(L) + (1 - m) inverse(diagonal of L),
  /// with multigrid for L. m is the median of the row sums of inverse(Q) A. It suits an A with a
  /// mass matrix in it, as in Darcy flow or a time step.
  sparse,
  /// The least-squares commutator: inverse(S) = inverse(L) (D - C inverse(Q) A inverse(Q) B)
  /// inverse(L), with multigrid for L. It suits an A with convection, as in Oseen flow.
  commutator
};

/// The choices for `schur_inverse`.
struct schur_options {
  schur_method method = schur_method::automatic;

  /// Stands for the inverse of -S, which for a Hermitian saddle point is positive definite.
  bool is_negated = false;
};

}  // namespace precond

namespace detail {

// The multigrid that suits a square matrix. Waits.
template <class Index, class T, class Space>
held_operator<T, Space> multigrid_for(const context& ctx, std::string_view call,
                                      const csr_matrix<Index, T, Space>& A) {
  if (detail::count_entries(ctx, input_of(call, A)).not_hermitian == 0)
    return {call, precond::aggregation::smoothed_aggregation<Index, T, Space>(ctx, A)};
  return {call, precond::classical_multigrid<Index, T, Space>(ctx, A)};
}

template <class T>
struct element_as_sum {
  const T* x;

  SPLA_HOST_DEVICE sums<wide_t<T>, 1> operator()(std::size_t i) const {
    return {{cast<wide_t<T>>(x[i])}};
  }
};

// y = share y + (1 - share) (x divided by a diagonal, plus a constant). With no share, y is not
// read.
template <class T>
struct blend_with_diagonal {
  real_t<T> share;
  const T* reciprocals;
  const sums<wide_t<T>, 1>* total;  // of x
  wide_t<T> weight;
  const T* x;
  T* y;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const T divided = reciprocals[i] * x[i] + cast<T>(weight * total->at[0]);
    y[i] = share == 0 ? divided : share * y[i] + (1 - share) * divided;
  }
};

template <class T>
struct add_constant {
  const sums<wide_t<T>, 1>* total;
  wide_t<T> weight;
  T* y;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const { y[i] += cast<T>(weight * total->at[0]); }
};

// A constraint on the other constraints, such as that the pressure's mean is zero, has a zero on
// L's diagonal. It gets the one that it would have after a further elimination, but with their
// sign.
template <class Index, class T>
struct weigh_outer_constraint {
  sparse_elements<Index, T> L;
  csr_slots<Index, Index, T> rows;
  T* is_ordinary;
  Index* columns;
  T* diagonal;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const bool has_own = L(i, i) != T();
    T sum{};
    for (std::size_t k = rows.row_start(i); k < rows.row_end(i) && !has_own; ++k) {
      const std::size_t j = rows.column(k);
      if (const T other = L(j, j); other != T()) sum += rows.values[k] * L(j, i) / other;
    }
    is_ordinary[i] = T(has_own ? 1 : 0);
    columns[i] = static_cast<Index>(i);
    diagonal[i] = sum;
  }
};

}  // namespace detail

namespace precond {

/// The second part of a `block_preconditioner` for a system with two fields, such as a saddle
/// point. It needs only the matrix. It holds copies of K's blocks, and moves but does not copy.
template <class T, class Space, class Index = int>
class schur_inverse
    : public detail::composite_operator<schur_inverse<T, Space, Index>, T, Space, Index> {
  using value = detail::compute_t<T>;
  using wide = detail::wide_t<value>;
  using matrix = csr_matrix<Index, value, Space>;
  using vector = array_view<value, Space>;

 public:
  schur_inverse() = default;

  /// Waits. Throws `invalid_input_exception` unless there are two fields, K has their size, and C B
  /// has at most 256 terms for each entry of K; `format_exception` for broken indices, and
  /// `numerical_exception` for a zero on the diagonal of A or L, or a value that is not finite. Its
  /// row then counts within its field.
  template <matrix_operand Matrix>
  schur_inverse(const context& ctx, const Matrix& K, const field_split<Index, Space>& split,
                const schur_options& options = {})
      : options_(options) {
    split.require_matrix(name, K);
    if (split.fields() != 2)
      detail::fail(name, "there are ", split.fields(), " fields but must be 2");
    const auto take = [&](std::size_t i, std::size_t j, matrix& block) {
      spla::submatrix(ctx, K, split.unknowns(i), split.unknowns(j), block);
    };
    take(0, 0, A_);
    take(0, 1, B_);
    take(1, 0, C_);
    take(1, 1, D_);
    set_up(ctx);
  }

  template <matrix_operand Matrix>
  schur_inverse(const Matrix& K, const field_split<Index, Space>& split,
                const schur_options& options = {})
      : schur_inverse(detail::after_all_streams(Space{}), K, split, options) {}

  /// The method in use, which is never `automatic`.
  [[nodiscard]] schur_method method() const { return options_.method; }

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::schur_inverse";

  static array1d<value, Space> reciprocals_of(const context& ctx, const char* field,
                                              const matrix& A) {
    const auto call = detail::join(name, ", in field ", field);
    array1d<value, Space> reciprocals;
    detail::inverse_diagonal<value, Space>(ctx, call, detail::input_of(call, A))
        .store(ctx, call, reciprocals);
    return reciprocals;
  }

  // The median row sum of inverse(Q) A, rounded down to a power of two from 1 on; 0 if it is tiny.
  [[nodiscard]] double mass_share(const context& ctx) const {
    using namespace detail;
    constexpr int digits = lesser(precision<T>::digits - 6, 24);
    const auto A = input_of(name, A_);
    int bits = 0;
    for (int end = digits; bits < end;) {
      const int middle = (bits + end) / 2;
      if (most_row_sums_reach(ctx, A, std::ldexp(1.0, -middle))) {
        end = middle;
      } else {
        bits = middle + 1;
      }
    }
    return bits == digits ? 0 : std::ldexp(1.0, -bits);
  }

  [[nodiscard]] schur_method suited(const context& ctx) const {
    const bool is_hermitian =
        detail::count_entries(ctx, detail::input_of(name, A_)).not_hermitian == 0;
    if (is_hermitian) return share_ == 0 ? schur_method::diagonal : schur_method::sparse;
    return share_ >= 0.5 ? schur_method::sparse : schur_method::commutator;
  }

  // The sum stays in `Space`, so this does not wait.
  static auto add_up(const context& ctx, const value* x, std::size_t size) {
    using total = detail::sums<wide, 1>;
    detail::buffer<total, Space> sum(ctx, 1);
    detail::fold(ctx, Space{}, size,
                 detail::store_total<total, detail::element_as_sum<value>>{{x}, sum.data()});
    return sum;
  }

  // Where one pressure is fixed, S nearly takes a constant to zero, which its diagonal does not
  // show. That direction gets a term of its own, unless it is a true null vector.
  void weigh_constant(const context& ctx, const matrix& L, wide left_out) {
    using namespace detail;
    const auto total = [&](const array1d<value, Space>& x) {
      return element_at(ctx, whole(add_up(ctx, x.raw_data(), x.size())), 0).at[0];
    };
    const auto size = static_cast<double>(L.num_rows);
    const double typical = size / spla::abs(total(reciprocals_));
    const wide sum = total(L.values) - left_out;
    if (method() == schur_method::commutator) {
      // It takes a constant to zero, though a multiplier for the mean needs that direction.
      if (left_out != wide()) constant_weight_ = total(reciprocals_) / (size * size);
    } else if (spla::abs(sum) > typical * greater(0.01, 16 * epsilon<T> * size)) {
      constant_weight_ = wide(1) / sum;
    }
  }

  void require_sparse_product(const context& ctx) const {
    using namespace detail;
    constexpr std::size_t most_growth = 256;
    const std::size_t terms =
        row_tiers<Index, Space>(ctx, input_of(name, C_), input_of(name, B_)).terms();
    if (terms <= most_growth * (A_.num_entries + B_.num_entries + C_.num_entries)) return;
    fail(name, "C B has ", terms, " terms, which is over ", most_growth,
         " for each entry of K; some unknown appears in too many constraints");
  }

  // Cuts them off from the others, in L and in D. Returns the sum of their new diagonal.
  wide separate_outer_constraints(const context& ctx) {
    using namespace detail;
    const std::size_t size = L_.num_rows;
    const auto L = input_of(name, L_);
    const buffer<value, Space> is_ordinary(ctx, size);
    const buffer<value, Space> diagonal(ctx, size);
    const buffer<Index, Space> places(ctx, size);
    detail::for_each(
        ctx, Space{}, size,
        weigh_outer_constraint<Index, value>{
            {{L.row_offsets.raw_data(), L.column_indices.raw_data()}, L.values.raw_data()},
            slots_of(L),
            is_ordinary.data(),
            places.data(),
            diagonal.data()});
    if (blas::nrmmax(ctx, whole(diagonal)) == 0) return {};
    const auto added =
        spla::make_coo_matrix_view(size, size, size, whole(places), whole(places), whole(diagonal));
    for (matrix* block : {&L_, &D_}) {
      spla::scale_rows(ctx, *block, whole(is_ordinary));
      spla::scale_columns(ctx, *block, whole(is_ordinary));
      spla::add(ctx, *block, added, *block);
      spla::drop_small_entries(ctx, *block, *block);
    }
    return element_at(ctx, whole(add_up(ctx, diagonal.data(), size)), 0).at[0];
  }

  void set_up(const context& ctx) {
    const array1d<value, Space> inverse_q = reciprocals_of(ctx, "0", A_);
    if (method() != schur_method::diagonal) share_ = mass_share(ctx);
    if (method() == schur_method::automatic) options_.method = suited(ctx);
    spla::scale_rows(ctx, B_, inverse_q);
    require_sparse_product(ctx);
    spla::multiply(ctx, C_, B_, L_);
    spla::subtract(ctx, D_, L_, L_);
    const wide outer = separate_outer_constraints(ctx);
    reciprocals_ = reciprocals_of(ctx, "1", L_);
    weigh_constant(ctx, L_, outer);
    if (method() != schur_method::diagonal) inverse_l_ = detail::multigrid_for(ctx, name, L_);
    if (method() == schur_method::commutator) {
      spla::scale_columns(ctx, C_, inverse_q);
    } else {
      for (matrix* block : {&A_, &B_, &C_, &D_, &L_}) *block = {};
    }
    const std::size_t size = reciprocals_.size();
    this->reserve(ctx, size, A_.num_rows == 0 ? 0 : detail::greater(size, 2 * A_.num_rows));
  }

  void apply(const context& ctx, value* x, value* y, value* spare) const {
    const vector in(x, reciprocals_.size());
    const vector out(y, reciprocals_.size());
    if (options_.is_negated) blas::scal(ctx, in, -1);
    const auto sum = add_up(ctx, x, in.size());
    if (method() != schur_method::commutator) {
      if (method() == schur_method::sparse) inverse_l_.apply(ctx, x, y);
      detail::for_each(ctx, Space{}, in.size(),
                       detail::blend_with_diagonal<value>{static_cast<detail::real_t<T>>(share_),
                                                          reciprocals_.raw_data(), sum.data(),
                                                          constant_weight_, x, y});
      return;
    }
    const vector u(spare, A_.num_rows);
    const vector v(spare + A_.num_rows, A_.num_rows);
    // The commutator magnifies the cycles' errors. These are Chebyshev's weights for a cycle that
    // removes at least 45% of any error.
    constexpr double first = 1.088;
    constexpr double second = 1.885;
    const auto two_cycles = [&] {
      inverse_l_.apply(ctx, x, y);
      spla::multiply(ctx, -first, L_, out, 1, in);
      inverse_l_.apply(ctx, x, spare);
      blas::axpby(ctx, vector(spare, out.size()), out, out, second, first);
    };
    two_cycles();
    spla::multiply(ctx, B_, out, u);
    spla::multiply(ctx, A_, u, v);
    spla::multiply(ctx, D_, out, in);
    spla::multiply(ctx, -1, C_, v, 1, in);
    two_cycles();
    detail::for_each(ctx, Space{}, in.size(),
                     detail::add_constant<value>{sum.data(), constant_weight_, y});
  }

  schur_options options_;
  array1d<value, Space> reciprocals_;  // of L's diagonal
  double share_ = 0;
  wide constant_weight_{};
  detail::held_operator<value, Space> inverse_l_;
  matrix A_;
  matrix B_;  // times inverse(Q), as is C
  matrix C_;
  matrix D_;
  matrix L_;
};

template <matrix_operand Matrix, class Index, class Space>
schur_inverse(const context&, const Matrix&, const field_split<Index, Space>&,
              const schur_options& = {})
    -> schur_inverse<typename Matrix::value_type, Space, Index>;

template <matrix_operand Matrix, class Index, class Space>
schur_inverse(const Matrix&, const field_split<Index, Space>&, const schur_options& = {})
    -> schur_inverse<typename Matrix::value_type, Space, Index>;

}  // namespace precond
}  // namespace spla
