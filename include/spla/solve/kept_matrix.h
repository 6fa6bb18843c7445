// The solver's own copy of A, what it has seen of it, and the measures by which it judges an
// answer.
#pragma once

#include <spla/blas/blas.h>
#include <spla/dense/detail/refinement.h>
#include <spla/dense/detail/singularity.h>
#include <spla/direct/detail/entry_counts.h>
#include <spla/direct/detail/row_products.h>
#include <spla/formats/csr_adapter.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace spla::detail {

template <class T>
struct values_differ {
  const T* a;
  const T* b;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const { return a[k] != b[k]; }
};

// Sums over the rows, each of which is divided by its size. A row of zeros is left as it is.
struct weighted_sums {
  double largest_y = 0;
  double largest_b = 0;
  double terms = 0;  // of y^H b

  SPLA_HOST_DEVICE void add(weighted_sums other) {
    largest_y = greater(largest_y, other.largest_y);
    largest_b = greater(largest_b, other.largest_b);
    terms += other.terms;
  }
  weighted_sums operator+(weighted_sums other) const {
    other.add(*this);
    return other;
  }
};

template <class T>
struct weigh_row {
  const T* y;
  const T* b;
  const real_t<T>* sizes;

  SPLA_HOST_DEVICE weighted_sums operator()(std::size_t i, std::size_t /*j*/) const {
    const double size = sizes[i] > 0 ? sizes[i] : 1;
    const double own = magnitude(y[i]);
    return {own * size, magnitude(b[i]) / size, own * magnitude(b[i])};
  }
};

template <class T>
struct invert_size {
  const real_t<T>* sizes;
  T* out;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    out[i] = sizes[i] > 0 ? 1 / sizes[i] : 1;
  }
};

template <class T>
struct draw_in_row_units {
  std::size_t first_row;
  const real_t<T>* sizes;
  T* elements;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    detail::write(elements[i], 2 * fraction_of(split_mix(1, first_row + i)) - 1);
    if (sizes[i] > 0) elements[i] *= sizes[i];
  }
};

// With a random sign.
template <class T>
struct add_rounding_error {
  std::uint64_t seed;
  std::size_t first_row;
  const real_t<T>* sizes;
  const T* b;
  const T* r;
  T* sum;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    // Errors of one size would cancel exactly in many small systems.
    const std::uint64_t bits = split_mix(seed + 3, first_row + i);
    const double share = epsilon<T> * (0.5 + fraction_of(bits));
    const auto error = static_cast<real_t<T>>(share) * (sizes[i] + magnitude(b[i]));
    sum[i] = r[i] + ((bits & 1U) != 0 ? error : -error);
  }
};

template <class T>
struct add_moduli {
  const T* r;
  const T* b;
  const real_t<T>* sizes;
  T* out;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    out[i] = sizes[i] + magnitude(r[i]) + magnitude(b[i]);
  }
};

// A vector for the length of one call. It starts as zeros.
template <class T, class Space>
class work_vector {
 public:
  work_vector(const context& ctx, std::size_t size) : storage_(ctx, size) {
    detail::clear_bytes(ctx, view());
  }

  [[nodiscard]] array_view<T, Space> view() const { return whole(storage_); }
  [[nodiscard]] const buffer<T, Space>& storage() const { return storage_; }
  [[nodiscard]] T* data() const { return storage_.data(); }
  [[nodiscard]] dense_block<T> block() const { return packed_block(data(), storage_.size(), 1); }

 private:
  buffer<T, Space> storage_;
};

// Every member that takes a context waits. Across ranks it holds the rank's rows, and the vectors
// are the rank's parts.
template <class Index, class T, class Space, class Halo = no_halo>
class kept_matrix {
  using own_csr = owned_csr<Index, T, Space>;
  using csr = typename Halo::template csr<Index, T, Space>;
  using vector = work_vector<T, Space>;
  using reals = work_vector<real_t<T>, Space>;

 public:
  enum class change : std::uint8_t { none, values, pattern };

  bool is_hermitian = false;
  bool is_symmetric = false;
  bool has_positive_diagonal = false;
  bool has_negative_diagonal = false;
  bool has_full_diagonal = false;
  bool is_like_transport = false;  // its diagonal has one sign, and most rows add up to about zero
  bool is_like_saddle = false;     // some of its diagonal is zero, and at least half has one sign

  [[nodiscard]] auto view() const { return rows_.view(); }
  [[nodiscard]] Halo halo() const { return halo_of(rows_); }

  // The lengths of b and x.
  [[nodiscard]] std::size_t rows() const { return mark_.num_rows; }
  [[nodiscard]] std::size_t cols() const { return mark_.num_cols - halo().size(); }

  // Over all ranks.
  [[nodiscard]] std::size_t all_rows() const { return whole_.num_rows; }
  [[nodiscard]] std::size_t entries() const { return whole_.num_entries; }
  [[nodiscard]] bool is_square() const { return whole_.num_rows == whole_.num_cols; }
  [[nodiscard]] bool may_be_definite() const {
    return is_hermitian && (has_positive_diagonal || has_negative_diagonal);
  }

  // Leaves this as it was if A is not valid or not finite.
  change take(const context& ctx, std::string_view call, const ordered_csr<Index, T, Space>& A,
              const Halo& given = {}) {
    const std::size_t count = A.view.num_entries;
    const bool keeps_pattern =
        rows_.offsets.size() != 0 && mark_.matches(A.mark()) && given == halo();
    if (keeps_pattern && detail::find_first(ctx, Space{}, count,
                                            values_differ<T>{rows_.values.data(),
                                                             A.view.values.raw_data()}) == count) {
      return change::none;
    }
    require_finite_part(ctx, call, A.view, triangle::both);
    kept_matrix fresh;
    fresh.rows_ = given.attach(own_csr::copy_of(ctx, call, A.view));
    fresh.mark_ = A.mark();
    fresh.whole_ = {given.total(fresh.rows()), given.total(fresh.cols()), given.total(count)};
    fresh.longest_row_ = A.survey.longest_row;
    fresh.survey(ctx);
    *this = std::move(fresh);
    return keeps_pattern ? change::values : change::pattern;
  }

  [[nodiscard]] auto adjoint(const context& ctx) {
    if (!halo().any(adjoint_.offsets.size() == 0)) return adjoint_.view();
    const ordered_csr<Index, T, Space> flipped(
        ctx, "solve", input_of("solve", spla::adjoint(input_of("solve", view()))));
    adjoint_ = settle_transpose(halo(), ctx, "solve", own_csr::copy_of(ctx, "solve", flipped.view));
    adjoint_.detach();
    longest_column_ = flipped.survey.longest_row;
    return adjoint_.view();
  }

  // As `blas::nrm2`, `nrmmax` and `dotc`.
  [[nodiscard]] real_t<T> norm(const context& ctx, const vector& x) const {
    return static_cast<real_t<T>>(halo().total(measure<sum_of_squares>(ctx, x.view())).root());
  }
  [[nodiscard]] real_t<T> max_norm(const context& ctx, const vector& x) const {
    return halo().total(measure<largest_modulus<real_t<T>>>(ctx, x.view())).modulus;
  }
  [[nodiscard]] T dot(const context& ctx, const vector& x, const vector& y) const {
    return halo().total(blas::dotc(ctx, x.view(), y.view()));
  }

  // Takes the part along y out of x.
  void project_out(const context& ctx, const vector& y, const vector& x) const {
    const auto length = norm(ctx, y);
    if (!(length > 0 && std::isfinite(length))) return;
    blas::scal(ctx, y.view(), 1 / length);
    blas::axpy(ctx, y.view(), x.view(), -dot(ctx, y, x));
  }

  // Writes r = b - A x.
  void find_residual(const context& ctx, const vector& x, const vector& b, const vector& r) const {
    copy_block(ctx, Space{}, b.block().read_only(), r.block());
    subtract_product(ctx, view(), longest_row_, x, r);
  }

  // The largest of a row's residual over its size times x's, which no row's units change.
  double backward_error(const context& ctx, const vector& x, const vector& b, const vector& r) {
    return largest(ctx, rows(),
                   {r.data(), row_sizes_.data(), static_cast<double>(max_norm(ctx, x)), b.data()});
  }

  // The largest element of A^H r over the terms that went into it.
  double least_squares_error(const context& ctx, const vector& x, const vector& b,
                             const vector& r) {
    const vector terms(ctx, rows());
    const reals sizes = moduli_times(ctx, x);
    detail::for_each(ctx, Space{}, rows(),
                     add_moduli<T>{r.data(), b.data(), sizes.data(), terms.data()});
    return adjoint_error(ctx, r, terms, 1);
  }

  // The largest of a row's residual over its own terms, which no units change.
  double componentwise_error(const context& ctx, const vector& x, const vector& b,
                             const vector& r) {
    return largest(ctx, rows(), {r.data(), moduli_times(ctx, x).data(), 1, b.data()});
  }

  // The largest residual over the largest of b, with each row divided by its size.
  double scaled_residual(const context& ctx, const vector& b, const vector& r) {
    return scaled_residual(ctx, b, r, row_sizes_.data());
  }

  // The worse of that and the same once the columns are evened out, whose units can hide a row.
  double strict_residual(const context& ctx, const vector& b, const vector& r) {
    const auto flipped = adjoint(ctx);
    reals sizes(ctx, rows());
    blas::copy(ctx, whole(row_sizes_), sizes.view());
    for (int step = 0; step < 3; ++step) {
      const vector by_row(ctx, rows());
      const vector by_column(ctx, cols());
      detail::for_each(ctx, Space{}, rows(), invert_size<T>{sizes.data(), by_row.data()});
      const reals column_sizes = moduli_product(ctx, flipped, longest_column_, by_row);
      detail::for_each(ctx, Space{}, cols(), invert_size<T>{column_sizes.data(), by_column.data()});
      sizes = moduli_times(ctx, by_column);
    }
    return greater(scaled_residual(ctx, b, r), scaled_residual(ctx, b, r, sizes.data()));
  }

  // Whether A^H y is nothing beside the terms that a vector of y's size could give.
  bool annuls_adjoint(const context& ctx, const vector& y, double tolerance = 256 * epsilon<T>) {
    const vector typical(ctx, rows());
    detail::for_each(ctx, Space{}, rows(), invert_size<T>{row_sizes_.data(), typical.data()});
    const double size = weigh(ctx, y, y, row_sizes_.data()).largest_y;
    return size > 0 && std::isfinite(size) && adjoint_error(ctx, y, typical, size) <= tolerance;
  }

  // |y^H b| over its terms, or 0 if rounding errors in y could explain it.
  double share_along(const context& ctx, const vector& y, const vector& b) {
    const weighted_sums sums = weigh(ctx, y, b, row_sizes_.data());
    const double product = spla::abs(dot(ctx, y, b));
    const double noise = 256 * epsilon<T> * std::sqrt(static_cast<double>(all_rows())) *
                         sums.largest_y * sums.largest_b;
    return product > noise ? product / sums.terms : 0;
  }

  // A fixed random vector in the units of the rows.
  [[nodiscard]] vector random_side(const context& ctx) const {
    vector side(ctx, rows());
    detail::for_each(ctx, Space{}, rows(),
                     draw_in_row_units<T>{halo().first_row(), row_sizes_.data(), side.data()});
    return side;
  }

  // r, and what rounding A and b could add to it.
  [[nodiscard]] vector with_rounding(const context& ctx, const vector& x, const vector& b,
                                     const vector& r, std::uint64_t seed) const {
    const reals sizes = moduli_times(ctx, x);
    vector sum(ctx, rows());
    detail::for_each(ctx, Space{}, rows(),
                     add_rounding_error<T>{seed, halo().first_row(), sizes.data(), b.data(),
                                           r.data(), sum.data()});
    return sum;
  }

 private:
  void survey(const context& ctx) {
    const vector ones(ctx, cols());
    blas::fill(ctx, ones.view(), 1);
    row_sizes_ = detail::clone_as<real_t<T>, Space>(ctx, "solve", moduli_times(ctx, ones).view());
    rows_.detach();
    row_sizes_.detach();
    if (!is_square()) return;
    const entry_counts counts = halo().total(detail::count_entries(
        ctx, input_of("solve", square_part(halo(), ctx, "solve", rows_).view()),
        mark_.num_entries));
    is_hermitian = counts.not_hermitian == 0;
    is_symmetric = counts.not_symmetric == 0;
    has_positive_diagonal = counts.positive_diagonal == all_rows();
    has_negative_diagonal = counts.negative_diagonal == all_rows();
    is_like_transport = (has_positive_diagonal || has_negative_diagonal) && !may_be_definite() &&
                        !detail::most_row_sums_reach(ctx, view(), 0.01);
    is_like_saddle = counts.full_diagonal != all_rows() &&
                     2 * greater(counts.positive_diagonal, counts.negative_diagonal) >= all_rows();
    has_full_diagonal = counts.full_diagonal == all_rows();
  }

  // r -= A x.
  template <class View>
  static void subtract_product(const context& ctx, const View& A, std::size_t longest_row,
                               const vector& x, const vector& r) {
    const row_products<Index, T, Space> products{A, longest_row};
    products.subtracter(ctx)(
        packed_block<const T>(halo_of(A).extend(ctx, x.storage()).data(), A.num_cols, 1),
        r.block());
  }

  // |A| |x|.
  template <class View>
  static reals moduli_product(const context& ctx, const View& A, std::size_t longest_row,
                              const vector& x) {
    reals sums(ctx, A.num_rows);
    const row_products<Index, T, Space> products{A, longest_row};
    products.moduli(ctx)(
        packed_block<const T>(halo_of(A).extend(ctx, x.storage()).data(), A.num_cols, 1),
        sums.block());
    return sums;
  }

  [[nodiscard]] reals moduli_times(const context& ctx, const vector& x) const {
    return moduli_product(ctx, view(), longest_row_, x);
  }

  double largest(const context& ctx, std::size_t count, const residual_over_terms<T>& term) {
    return halo().greatest(
        reducer_.template all<running_maximum>(ctx, count, 1, false, term).value);
  }

  weighted_sums weigh(const context& ctx, const vector& y, const vector& b,
                      const real_t<T>* sizes) {
    return halo().total(reducer_.template all<weighted_sums>(
        ctx, rows(), 1, false, weigh_row<T>{y.data(), b.data(), sizes}));
  }

  double scaled_residual(const context& ctx, const vector& b, const vector& r,
                         const real_t<T>* sizes) {
    const double left = weigh(ctx, r, r, sizes).largest_b;
    return left == 0 ? 0 : left / weigh(ctx, b, b, sizes).largest_b;
  }

  // The largest of |A^H y| / (weight |A^H| terms).
  double adjoint_error(const context& ctx, const vector& y, const vector& terms, double weight) {
    const auto flipped = adjoint(ctx);
    const vector product(ctx, cols());
    subtract_product(ctx, flipped, longest_column_, y, product);
    const reals sizes = moduli_product(ctx, flipped, longest_column_, terms);
    return largest(ctx, cols(), {product.data(), sizes.data(), weight, nullptr});
  }

  csr rows_;
  csr adjoint_;                         // once it is needed
  buffer<real_t<T>, Space> row_sizes_;  // the sums of their moduli
  pattern_mark mark_;
  owner_shape whole_;
  std::size_t longest_row_ = 0;
  std::size_t longest_column_ = 0;
  column_reducer<Space> reducer_;
};

}  // namespace spla::detail
