// A few long vectors in either space, and the products with them that eigensolvers need.
#pragma once

#include <spla/blas/elementwise.h>
#include <spla/blas/reductions.h>
#include <spla/core/interruption.h>
#include <spla/eigen/detail/mass_units.h>
#include <spla/eigen/detail/operands.h>
#include <spla/eigen/detail/small_problems.h>
#include <spla/formats/array1d.h>
#include <spla/formats/no_halo.h>
#include <spla/primitives/primitives.h>
#include <spla/views/dense_block.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// The rows that one thread takes at a time. On the host, several make vector instructions.
template <class Space>
inline constexpr std::size_t basis_width = std::same_as<Space, host_memory> ? 16 : 1;

// Each task sums `stretch` terms of one inner product.
template <class T, class Wide, std::size_t Width>
struct partial_inner_products {
  static constexpr std::uint32_t stretch = 2048;

  dense_block<const T> left;
  dense_block<const T> right;
  Wide* partial;

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    if (!team.has_task) return;
    const std::size_t pair = team.task % (left.cols * right.cols);
    const std::size_t first = team.task / (left.cols * right.cols) * stretch;
    const auto end = lesser<std::size_t>(first + stretch, left.rows);
    const T* const x = &left(0, pair % left.cols);
    const T* const y = &right(0, pair / left.cols);
    Wide sums[Width] = {};
    std::size_t i = first + std::size_t{team.member} * Width;
    for (; i + Width <= end; i += std::size_t{team.size} * Width) {
      SPLA_OMP(simd)
      for (std::size_t k = 0; k < Width; ++k)
        sums[k] += detail::times<Wide>(spla::conj(x[i + k]), y[i + k]);
    }
    Wide sum{};
    for (; i < end; ++i) sum += detail::times<Wide>(spla::conj(x[i]), y[i]);
    for (const Wide& part : sums) sum += part;
    sum = team.sum(sum);
    if (team.member == 0) partial[team.task] = sum;
  }
};

// Neighbouring tasks share their rows of `from`, which then stay in the cache.
template <class T, class Wide, std::size_t Width>
struct combine_basis_columns {
  static constexpr std::size_t stretch = 256;

  dense_block<const T> from;
  const Wide* weights;
  dense_block<T> to;
  bool subtracts;

  SPLA_HOST_DEVICE void operator()(std::size_t task) const {
    const std::size_t first = task * Width / stretch / to.cols * stretch + task * Width % stretch;
    const std::size_t j = task * Width / stretch % to.cols;
    if (first + Width <= to.rows) {
      combine<Width>(first, j);
    } else {
      for (std::size_t i = first; i < to.rows; ++i) combine<1>(i, j);
    }
  }

  template <std::size_t Count>
  SPLA_HOST_DEVICE void combine(std::size_t first, std::size_t j) const {
    Wide sums[Count] = {};
    for (std::size_t k = 0; k < from.cols; ++k) {
      const T* const part = from.data + k * from.pitch + first;
      const Wide weight = weights[j * from.cols + k];
      SPLA_OMP(simd)
      for (std::size_t i = 0; i < Count; ++i) sums[i] += detail::times<Wide>(part[i], weight);
    }
    for (std::size_t i = 0; i < Count; ++i) {
      T& element = to(first + i, j);
      detail::write(element, subtracts ? detail::cast<Wide>(element) - sums[i] : sums[i]);
    }
  }
};

// Divides, because the reciprocal of a tiny length may overflow.
template <class T>
struct divide_by_length {
  T* vector;
  double length;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    detail::write(vector[i], detail::cast<common_t<T, double>>(vector[i]) / length);
  }
};

template <class T>
struct draw_centred {
  random_array<T> random;
  std::size_t first;
  T* vector;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    vector[i] = random[first + i] - T(real_t<T>(0.5));
  }
};

// The columns start undefined. Whatever returns a number waits. Sums are in double precision.
// With a metric M, "unit" and "orthogonal" refer to the inner product x^H M y.
template <class T, class Space, class Halo = no_halo>
class column_basis {
 public:
  using wide = common_t<T, double>;
  using weights = projected_matrix<wide>;

  column_basis(const context& ctx, std::string_view call, std::size_t rows, std::size_t columns,
               square_map<T, Space> metric = {}, Halo halo = {})
      : ctx_(ctx),
        halo_(std::move(halo)),
        call_(call),
        rows_(rows),
        storage_(ctx, checked_product(call, rows, columns)),
        metric_(std::move(metric)),
        image_(ctx, metric_.apply ? rows : 0) {}

  [[nodiscard]] array_view<T, Space> operator[](std::size_t j) const { return flat(j, 1); }

  [[nodiscard]] dense_block<T> columns(std::size_t first, std::size_t count) const {
    return packed_block(storage_.data() + first * rows_, rows_, count);
  }

  // The two ranges do not overlap.
  void copy_columns(std::size_t first, const column_basis& source, std::size_t source_first,
                    std::size_t count) const {
    blas::copy(ctx_, source.flat(source_first, count), flat(first, count));
  }

  // In the 2-norm. Throws `numerical_exception` if it is not finite.
  [[nodiscard]] double length_of(array_view<T, Space> vector) const {
    const double root = halo_.total(detail::measure<sum_of_squares>(ctx_, vector)).root();
    if (!std::isfinite(root)) fail_not_finite();
    return root;
  }
  [[nodiscard]] double length(std::size_t j) const { return length_of((*this)[j]); }

  // Returns the original length, and leaves a zero column unchanged.
  double normalize(std::size_t j) const {
    const double found = length(j);
    divide((*this)[j], found);
    if (found == 0 || !metric_.apply) return found;
    metric_.apply((*this)[j], whole(image_));
    const double squared = spla::real(inner_products(j, 1, image_of(j))(0, 0));
    if (!std::isfinite(squared)) fail_not_finite();
    largest_squared_ = greater(largest_squared_, squared);
    if (squared < -std::sqrt(epsilon<T>) * largest_squared_) {
      fail_at(call_, numerical_cause::not_positive_definite, 0, 0, "M is not positive definite");
    }
    const double root = std::sqrt(greater(squared, 0.0));
    divide((*this)[j], root);
    divide(whole(image_), root);
    return found * root;
  }

  // Element (i, j) is the inner product of column first + i with column j of `others`.
  [[nodiscard]] weights inner_products(std::size_t first, std::size_t count,
                                       dense_block<T> others) const {
    using work = partial_inner_products<T, wide, basis_width<Space>>;
    weights products(count, others.cols);
    const std::size_t pairs = products.elements.size();
    const buffer<wide, Space> partial(ctx_, ceil_div<std::size_t>(rows_, work::stretch) * pairs);
    detail::for_each_team(
        ctx_, Space{}, lane_tasks{partial.size(), whole_warp, work::stretch},
        work{columns(first, count).read_only(), others.read_only(), partial.data()});
    const auto fetched = detail::clone_as<wide, host_memory>(ctx_, call_, whole(partial));
    for (std::size_t k = 0; k < fetched.size(); k += pairs) {
      small_add_multiple(products.elements.data(), wide(1), fetched.data() + k, pairs);
    }
    halo_.add_up(ctx_, spla::host_view(products.elements.data(), pairs));
    return products;
  }

  // Sets `to` to the first columns times C, or subtracts that from it.
  void combine(const weights& C, dense_block<T> to, bool subtracts = false) const {
    using work = combine_basis_columns<T, wide, basis_width<Space>>;
    const auto sent = detail::clone_as<wide, Space>(ctx_, call_, input_of(call_, C.elements));
    detail::for_each(ctx_, Space{},
                     ceil_div(rows_, work::stretch) * (work::stretch / basis_width<Space>)*to.cols,
                     work{columns(0, C.rows).read_only(), sent.data(), to, subtracts});
  }

  // Orthonormalises column j against the earlier, orthonormal columns by repeated Gram-Schmidt.
  // Returns the length that remained, or 0 if the column was dependent and is now unusable. Adds
  // the projection coefficients to `along`, unless that is null.
  double orthonormalize(std::size_t j, wide* along = nullptr) const {
    // A pass that shrinks the vector below this has lost digits to cancellation, and is repeated.
    constexpr double safe_share = 0.7;
    allow_interruption();
    const double original = normalize(j);
    if (original == 0 || j == 0) return original;
    for (double left = 1; left > 32 * epsilon<T>;) {
      const weights parts = inner_products(0, j, image_of(j));
      combine(parts, columns(j, 1), true);
      if (along != nullptr) {
        small_add_multiple(along, wide(left * original), parts.elements.data(), j);
      }
      const double share = normalize(j);
      left *= share;
      if (share > safe_share) return left * original;
    }
    return 0;
  }

  // Sets column j to a pseudo-random unit vector orthogonal to the earlier ones; j must be below
  // the number of rows. Host and device get the same vectors.
  void draw(std::size_t j) {
    if (try_to_draw(j)) return;
    fail_at(call_, numerical_cause::singular, 0, 0, "M has a rank of only about ", j,
            ", so there are no more finite eigenvalues");
  }

  // Fails only if the metric is singular, and the earlier columns span all that it can see.
  bool try_to_draw(std::size_t j) {
    if (!units_) units_.emplace(ctx_, metric_, halo_);
    constexpr int most_tries = 8;
    for (int tries = 0; tries < most_tries || !metric_.apply; ++tries) {
      detail::for_each(ctx_, Space{}, rows_,
                       draw_centred<T>{random_array<T>(rows_, next_seed_++), halo_.first_row(),
                                       (*this)[j].raw_data()});
      units_->multiply((*this)[j]);
      if (orthonormalize(j) != 0) return true;
    }
    return false;
  }

  // For a caller that has chosen its units itself.
  void draw_evenly() { units_.emplace(ctx_); }

  // Whether a draw has found the metric's rows to differ greatly.
  [[nodiscard]] bool has_uneven_metric() const { return units_ && !units_->is_identity(); }

  // For a column that is a residual: its length in units that make those rows even. Overwrites it.
  [[nodiscard]] double length_in_units(std::size_t j) const {
    if (units_) units_->multiply((*this)[j]);
    return length(j);
  }

 private:
  [[noreturn]] void fail_not_finite() const {
    fail_at(call_, numerical_cause::not_finite, 0, 0, "a vector or a product is not finite");
  }

  void divide(array_view<T, Space> vector, double by) const {
    if (by != 0) detail::for_each(ctx_, Space{}, rows_, divide_by_length<T>{vector.raw_data(), by});
  }

  // The metric times column j, which must be the last that was normalised.
  [[nodiscard]] dense_block<T> image_of(std::size_t j) const {
    return metric_.apply ? packed_block(image_.data(), rows_, 1) : columns(j, 1);
  }

  [[nodiscard]] array_view<T, Space> flat(std::size_t first, std::size_t count) const {
    return {storage_.data() + first * rows_, count * rows_};
  }

  context ctx_;
  Halo halo_;
  std::string_view call_;
  std::size_t rows_;
  buffer<T, Space> storage_;
  square_map<T, Space> metric_;
  std::optional<mass_units<T, Space>> units_;  // found by the first draw
  buffer<T, Space> image_;
  mutable double largest_squared_ = 0;    // of x^H M x / x^H x
  std::uint64_t next_seed_ = 0x5eed0000;  // away from the seeds of a caller's own guesses
};

}  // namespace spla::detail
