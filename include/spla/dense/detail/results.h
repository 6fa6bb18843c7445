// Checks what a library computed, and hands it to the caller.
#pragma once

#include <spla/dense/detail/load.h>
#include <spla/dense/detail/scaling.h>

#include <cmath>
#include <cstddef>
#include <limits>
#include <memory>
#include <string_view>

namespace spla::detail {

template <class T>
struct is_past_limit {
  dense_block<const T> matrix;
  double limit;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return magnitude(matrix.value(k / matrix.cols, k % matrix.cols)) > limit;
  }
};

// Finite input can overflow, in the result's own type or in the type `Stored` of the output.
template <class Stored = double, class Space, class T>
void require_finite_result(const context& ctx, Space space, std::string_view call,
                           std::string_view name, dense_block<T> result) {
  if (result.empty()) return;
  constexpr double limit = std::same_as<real_t<Stored>, float> ? std::numeric_limits<float>::max()
                                                               : std::numeric_limits<double>::max();
  const std::size_t k = detail::find_first(ctx, space, result.rows * result.cols,
                                           is_past_limit<T>{result.read_only(), limit});
  const std::size_t i = k / result.cols;
  const std::size_t j = k % result.cols;
  if (i == result.rows) return;
  fail_at(call, numerical_cause::overflow, i, j, name, " overflows at (", i, ", ", j, ")");
}

inline void require_converged(std::string_view call, library_info info) {
  if (info == 0) return;
  fail_at(call, numerical_cause::no_convergence, info, info,
          "the iteration did not converge (the library reports ", info, ")");
}

template <class X>
concept resizable = owner<X> || resizable_range<bare<X>>;

template <class X>
void require_output_shape(std::string_view call, std::string_view name, const X& x,
                          std::size_t rows, std::size_t cols) {
  static_assert(!resizable<X> || !std::is_const_v<X>, "spla: the output operand is const");
  if constexpr (!resizable<X>) require_shape(call, name, x, rows, cols);
}

// A solution is resized only if it is an empty owner.
template <class X, class B>
void require_system_shapes(std::string_view call, std::size_t rows, std::size_t cols, const X& x,
                           const B& b) {
  require_shape(call, "b", b, rows, cols_of(b));
  const bool grows = resizable<X> && rows_of(x) * cols_of(x) == 0;
  if (!grows || (!dense_operand<X> && cols_of(b) != 1))
    require_shape(call, "x", x, cols, cols_of(b));
}

// Writes an output in two steps, so that several outputs change together or not at all. The
// constructor allocates any new storage, and `store` writes.
template <class X>
class pending_output {
  using value_type = typename view_t<X>::value_type;
  using space = typename view_t<X>::memory_space;

 public:
  pending_output(const context& ctx, X& x, std::size_t rows, std::size_t cols) : x_(&x) {
    if (rows_of(x) == rows && cols_of(x) == cols) return;
    if constexpr (dense_operand<X> && owner<X>) {
      resized_ = std::make_unique<X>(ctx, rows, cols);
    } else if constexpr (owner<X>) {
      resized_ = std::make_unique<X>(ctx, rows);
    } else if constexpr (resizable<X>) {
      resized_ = std::make_unique<X>(rows, x.get_allocator());
    }
  }

  // Does not wait, unless the output is in the other space.
  template <class Space, class T>
  void store(const context& ctx, Space from_space, std::string_view call,
             dense_block<const T> from) {
    auto target = view_of(call, *x_);
    if constexpr (resizable<X>) {
      if (resized_) target = view_of(call, *resized_);
    }
    if constexpr (std::same_as<Space, space> && std::same_as<T, value_type>) {
      detail::copy_block(ctx, from_space, from, block_of(target));
    } else {
      dense_storage<T, Space> spare;
      if (from.transposed) {
        spare.reshape(ctx, from.rows, from.cols);
        detail::copy_block(ctx, from_space, from, spare.block());
      }
      const auto source = view_of_block<Space>(from.transposed ? spare.input() : from);
      if constexpr (dense_operand<X>) {
        detail::copy_elements(ctx, call, source, target);
      } else {
        detail::copy_elements(ctx, call, source.column(0), target);
      }
    }
    if constexpr (resizable<X>) {
      if (resized_) x_->swap(*resized_);
    }
  }

 private:
  X* x_;
  std::unique_ptr<X> resized_;
};

template <class Space, class T, class X>
void store_result(const context& ctx, Space space, std::string_view call, std::string_view name,
                  dense_block<T> result, X& x) {
  detail::require_finite_result<typename view_t<X>::value_type>(ctx, space, call, name, result);
  pending_output<X>(ctx, x, result.rows, result.cols).store(ctx, space, call, result.read_only());
  detail::wait_for_stream(ctx, space);
}

template <class T>
struct shift_exponent {
  dense_block<T> matrix;
  int shift;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    detail::write(matrix(i, j), times_two_to(matrix.value(i, j), shift));
  }
};

// Multiplies by a power of two, which is exact.
template <class Space, class T>
void rescale(const context& ctx, Space space, dense_block<T> matrix, int shift) {
  if (shift == 0) return;
  detail::for_each_element(ctx, space, matrix.rows, matrix.cols, shift_exponent<T>{matrix, shift});
}

// cuSOLVER squares elements, so a matrix near the ends of the range is brought to about 1 first.
// Returns the shift that undoes that.
template <class Space, class T>
int normalize(const context& ctx, Space space, dense_block<T> matrix, double largest) {
  const int exponent = largest == 0 ? 0 : std::ilogb(largest);
  if (exponent_range{exponent, exponent}.is_safe<T>()) return 0;
  detail::rescale(ctx, space, matrix, -exponent);
  return exponent;
}

}  // namespace spla::detail
