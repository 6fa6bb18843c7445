// The extreme eigenpairs of a Hermitian operator, by band Lanczos with thick restarts.
//   auto result = spla::eigen::lanczos(A, values, X, {.largest = false});  // values.size() pairs
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/eigen/detail/operands.h>
#include <spla/eigen/detail/pair_judge.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <vector>

namespace spla {
namespace eigen {

/// What `lanczos` looks for, and when it stops. The most extreme value comes first.
template <class = void>
struct lanczos_options {
  /// The largest eigenvalues, or else the smallest; by value, not by modulus.
  bool largest = true;
  /// The residual allowed, relative to the modulus of the pair's eigenvalue. The default is 1e-10
  /// in double precision and 1e-5 in single.
  std::optional<double> tolerance = std::nullopt;
  /// The limit on restart cycles, each of which fills the basis. At least one is run.
  std::size_t iteration_limit = 1000;
  /// The basis vectors for k eigenvalues: 30 + 8 k by default, and never fewer than 3 k.
  std::optional<std::size_t> basis_size = std::nullopt;
};

// NOLINTBEGIN(readability-identifier-naming,cppcoreguidelines-use-enum-class): CUSP's names

/// The smallest or the largest eigenvalues.
enum SpectrumPart : std::uint8_t { SA, LA };

#pragma push_macro("None")  // Xlib's
#undef None
/// Either way, `lanczos` keeps its basis orthogonal.
enum ReorthStrategy : std::uint8_t { None, Full };
#pragma pop_macro("None")

/// The settings as CUSP spells them. With these the values ascend, as CUSP's do.
template <std::floating_point T>
struct lanczos_options<T> {
  SpectrumPart eigPart = LA;
  /// As `tolerance`, which is the default if this is negative.
  T tol = static_cast<T>(1e-4);
  /// As `iteration_limit`, which is the default if this is 0.
  std::size_t maxIter = 0;

  /// Ignored: vectors are written whenever they are given, and the residuals decide when to stop.
  bool computeEigVecs = false;
  bool verbose = false;
  ReorthStrategy reorth = Full;
  std::size_t minIter = 0;
  std::size_t extraIter = 10;
  std::size_t stride = 10;
};

// NOLINTEND(readability-identifier-naming,cppcoreguidelines-use-enum-class)

}  // namespace eigen

namespace detail {

inline constexpr std::string_view lanczos_call = "eigen::lanczos";

template <class X>
inline constexpr bool is_lanczos_options = false;

template <class T>
inline constexpr bool is_lanczos_options<eigen::lanczos_options<T>> = true;

struct lanczos_settings : eigen::lanczos_options<> {
  bool ends_with_extreme = false;
};

inline lanczos_settings settings_of(const eigen::lanczos_options<>& options) { return {options}; }

template <std::floating_point T>
lanczos_settings settings_of(const eigen::lanczos_options<T>& options) {
  lanczos_settings settings;
  settings.largest = settings.ends_with_extreme = options.eigPart == eigen::LA;
  if (std::isnan(options.tol) || options.tol >= 0) settings.tolerance = options.tol;
  if (options.maxIter != 0) settings.iteration_limit = options.maxIter;
  return settings;
}

// It starts from one vector for each wanted pair. With a single vector it would find a multiple
// eigenvalue only once, and report the next eigenvalue in place of its copies.
template <class T, class Space>
class band_lanczos {
  using basis = column_basis<T, Space>;

 public:
  band_lanczos(const context& ctx, const square_map<T, Space>& A, std::size_t wanted,
               const lanczos_settings& options)
      : ctx_(ctx),
        A_(A),
        options_(checked(options, wanted, A.size)),
        wanted_(wanted),
        full_(full_basis(options, wanted, A.size)),
        kept_(wanted + (full_ - wanted) / 3),
        V_(ctx, lanczos_call, A.size, full_ + wanted + 1),
        ritz_vectors_(ctx, lanczos_call, A.size, kept_),
        H_(full_ + wanted, full_),
        judge_(ctx, A.size) {}

  eigen::result run() {
    eigen::result result;
    result.reason = stop_reason::converged;
    if (wanted_ == 0) return result;
    judge_.size_rows(A_, V_[0], V_[1]);
    while (known_ < wanted_) V_.draw(known_++);
    double norm = 0;
    while (true) {
      while (multiplied_ < full_) extend();
      ++result.iterations;
      // H = V^H A V; H y = theta y; the Ritz pairs are (theta, V y)
      const auto ritz = hermitian_pairs(lanczos_call, H_.corner(full_, full_), options_.largest);
      norm = std::max({norm, std::fabs(ritz.values.front()), std::fabs(ritz.values.back())});
      values_ = ritz.values;
      V_.combine(ritz.vectors.corner(full_, kept_), ritz_vectors_.columns(0, kept_));
      const bool is_settled = looks_settled(ritz.vectors, epsilon<T> * norm);
      if (is_settled || result.iterations >= options_.iteration_limit) {
        judge_.see(norm);
        if (!measure_residuals(result)) {
          result.reason = is_settled ? stop_reason::stagnation : stop_reason::iteration_limit;
        }
        if (options_.ends_with_extreme) reverse(result);
        return result;
      }
      restart();
    }
  }

  [[nodiscard]] auto values() const { return spla::host_view(values_.data(), wanted_); }
  [[nodiscard]] auto vectors() const {
    return view_of_block<Space>(ritz_vectors_.columns(0, wanted_).read_only());
  }

 private:
  static lanczos_settings checked(lanczos_settings options, std::size_t wanted, std::size_t size) {
    if (wanted > size) {
      fail(lanczos_call, "values has ", wanted, " elements but A is only ", size, " x ", size);
    }
    if (options.tolerance && (!std::isfinite(*options.tolerance) || *options.tolerance < 0)) {
      fail(lanczos_call, "the tolerance must be finite and not negative");
    }
    require_size(lanczos_call, "the iteration limit", options.iteration_limit);
    return options;
  }

  static std::size_t full_basis(const lanczos_settings& options, std::size_t wanted,
                                std::size_t size) {
    const std::size_t asked = options.basis_size.value_or(30 + 8 * wanted);
    require_size(lanczos_call, "the basis size", asked);
    const std::size_t enough = greater(asked, 3 * wanted);
    return enough + wanted >= size ? size : enough;
  }

  [[nodiscard]] double tolerance() const {
    return options_.tolerance.value_or(precision<T>::is_single ? 1e-5 : 1e-10);
  }

  void extend() {
    const std::size_t j = multiplied_++;
    // w = A v_j; h_ij = <v_i, w> for i < known; h_(known)j v_known = w - sum of h_ij v_i
    A_.apply(V_[j], V_[known_]);
    const double left = V_.orthonormalize(known_, &H_(0, j));
    if (known_ == A_.size) return;
    H_(known_, j) = left;
    if (left == 0) V_.draw(known_);
    ++known_;
  }

  // Estimates each residual A V y - theta V y from the rows of H below its square part.
  [[nodiscard]] bool looks_settled(const typename basis::weights& Y, double rounding) const {
    for (std::size_t pair = 0; pair < wanted_; ++pair) {
      double length = 0;
      for (std::size_t i = full_; i < known_; ++i) {
        typename basis::wide along{};
        for (std::size_t j = 0; j < full_; ++j) along += H_(i, j) * Y(j, pair);
        length = std::hypot(length, spla::abs(along));
      }
      if (length > std::max(tolerance() / 4 * std::fabs(values_[pair]), rounding)) return false;
    }
    return true;
  }

  // V = [the kept Ritz vectors, the vectors not yet multiplied]; H = diag(theta)
  void restart() {
    V_.copy_columns(0, ritz_vectors_, 0, kept_);
    V_.copy_columns(kept_, V_, full_, wanted_);
    multiplied_ = kept_;
    known_ = kept_ + wanted_;
    H_ = {H_.rows, H_.cols};
    for (std::size_t j = 0; j < kept_; ++j) H_(j, j) = values_[j];
  }

  // Returns whether every pair passes.
  bool measure_residuals(eigen::result& result) const {
    bool all_pass = true;
    for (std::size_t j = 0; j < wanted_; ++j) {
      ritz_vectors_.orthonormalize(j);
      A_.apply(ritz_vectors_[j], V_[0]);
      blas::axpy(ctx_, ritz_vectors_[j], V_[0], -values_[j]);
      result.residual_norms.push_back(V_.length(0));
      result.residual_norm = std::max(result.residual_norm, result.residual_norms.back());
      all_pass =
          all_pass && judge_.passes(values_[j], V_[0], result.residual_norms.back(), {tolerance()});
    }
    return all_pass;
  }

  void reverse(eigen::result& result) {
    V_.copy_columns(0, ritz_vectors_, 0, wanted_);
    for (std::size_t j = 0; j < wanted_; ++j) ritz_vectors_.copy_columns(j, V_, wanted_ - 1 - j, 1);
    values_.resize(wanted_);
    std::ranges::reverse(values_);
    std::ranges::reverse(result.residual_norms);
  }

  context ctx_;
  square_map<T, Space> A_;
  lanczos_settings options_;
  std::size_t wanted_;
  std::size_t full_;
  std::size_t kept_;            // the Ritz vectors that a restart keeps
  std::size_t known_ = 0;       // the orthonormal columns of V
  std::size_t multiplied_ = 0;  // those of them whose products with A are in H
  basis V_;
  basis ritz_vectors_;
  typename basis::weights H_;
  std::vector<double> values_;
  pair_judge<T, Space> judge_;
};

}  // namespace detail

namespace eigen {

/// Finds as many eigenvalues as `values` has elements, at one end of the spectrum, of a
/// Hermitian matrix, view, plan or operator. A multiple eigenvalue appears as often as it occurs.
/// `vectors` gets the orthonormal eigenvectors as columns; an `array2d` is resized. Both may be in
/// either space. They are written even if the result says that the method has not converged, as it
/// will for an A that is not Hermitian.
///
/// Waits. Throws `invalid_input_exception` if A is not square or has too few rows, or for a bad
/// option or a view of the wrong shape, `format_exception` for broken indices, and
/// `numerical_exception` if a product is not finite; the outputs are then as they were.
template <operator_operand Operator, vector_operand Values, dense_operand Vectors, class T = void>
[[nodiscard]] result lanczos(const context& ctx, Operator&& A, Values&& values, Vectors&& vectors,
                             const lanczos_options<T>& options) {
  using namespace detail;
  using output = bare<Vectors>;
  const auto map = detail::map_of<typename output::value_type>(ctx, lanczos_call, A);
  const std::size_t wanted = std::size(values);
  if (!owner<output> && !has_shape(vectors, map.size, wanted)) {
    fail(lanczos_call, "vectors is ", vectors.num_rows, " x ", vectors.num_cols, " but must be ",
         map.size, " x ", wanted);
  }
  band_lanczos method(ctx, map, wanted, settings_of(options));
  result outcome = method.run();
  detail::store_dense(ctx, lanczos_call, method.vectors(), vectors);
  detail::store_eigenvalues(ctx, lanczos_call, method.values(), values);
  wait_for_stream(ctx, typename output::memory_space{});
  return outcome;
}

template <operator_operand Operator, vector_operand Values, dense_operand Vectors, class T = void>
[[nodiscard]] result lanczos(Operator&& A, Values&& values, Vectors&& vectors,
                             const lanczos_options<T>& options) {
  return eigen::lanczos(default_context(), A, values, vectors, options);
}

/// The same for the eigenvalues alone.
template <operator_operand Operator, vector_operand Values, class T = void>
[[nodiscard]] result lanczos(const context& ctx, Operator&& A, Values&& values,
                             const lanczos_options<T>& options) {
  using namespace detail;
  band_lanczos method(ctx, detail::map_of(ctx, lanczos_call, A), std::size(values),
                      settings_of(options));
  result outcome = method.run();
  detail::store_eigenvalues(ctx, lanczos_call, method.values(), values);
  return outcome;
}

template <operator_operand Operator, vector_operand Values, class T = void>
[[nodiscard]] result lanczos(Operator&& A, Values&& values, const lanczos_options<T>& options) {
  return eigen::lanczos(default_context(), A, values, options);
}

/// A call without options does not compile, since they decide the order of the values.
template <class... Operands>
  requires(!(detail::is_lanczos_options<detail::bare<Operands>> || ...))
result lanczos(Operands&&... /*operands*/) {
  static_assert(detail::never<Operands...>,
                "spla: lanczos needs options: end the call with {.largest = true} for descending "
                "values, or with lanczos_options<double>() for CUSP's ascending ones");
  return {};
}

}  // namespace eigen
}  // namespace spla
