// What every factor class shares: its context, its state, and the steps round a solve.
#pragma once

#include <spla/dense/detail/results.h>

#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace spla::detail {

// Derived has `solve_in_place(ctx, block)`, which turns right-hand sides into solutions.
// Factors has the `rows()` and `cols()` of A.
template <class Derived, class T, class Space, class Factors = dense_storage<T, Space>>
class factorization {
 public:
  using value_type = T;
  using memory_space = Space;

  /// The number of A's columns.
  [[nodiscard]] std::size_t size() const { return factors_.cols(); }

  /// Solves A x = b, for vectors or for the columns of dense matrices. x may be b, and is resized
  /// only if it is an empty owner. A factor on the device takes host operands too. Storage is kept
  /// for the next solve, so that threads that share a factor take turns. With no context, it uses
  /// the one that the factor was made with.
  ///
  /// Waits. Throws `invalid_input_exception` for a wrong shape, and `numerical_exception` if b is
  /// not finite, x overflows or the last `refactor` failed; x is then as it was.
  template <columns_operand X, columns_operand B>
  auto solve(const context& ctx, X&& x, const B& b) const {
    static_assert(require_storable<common_t<T, typename input_t<B>::value_type>,
                                   typename view_t<X>::element_type>());
    static const std::string call = join(Derived::name, "::solve");
    const auto lock = take_turn();
    require_system_shapes(call, factors_.rows(), size(), x, b);
    detail::require_dense_call(ctx, Space{}, call);
    solving_->columns.reshape_to_keep(ctx, factors_.rows(), cols_of(b));
    const auto columns = solving_->columns.block();
    detail::load(ctx, Space{}, call, "b", input_of(call, b), columns);
    const auto& self = static_cast<const Derived&>(*this);
    const auto finish = [&] { store_result(ctx, Space{}, call, "x", columns.top(size()), x); };
    if constexpr (std::is_void_v<decltype(self.solve_in_place(ctx, columns))>) {
      if (columns.cols != 0 && size() != 0) self.solve_in_place(ctx, columns);
      finish();
    } else {
      const auto report = self.solve_in_place(ctx, columns);
      finish();
      return report;
    }
  }

  template <columns_operand X, columns_operand B>
  auto solve(X&& x, const B& b) const {
    return solve(home(), x, b);
  }

 protected:
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): there may be a base in between
  explicit factorization(const context& ctx) {
    // A default context belongs to one thread, and the factor may move to another.
    if (!context_access::state(ctx).is_default) home_ = ctx;
  }

  [[nodiscard]] const context& home() const { return home_ ? *home_ : default_context(); }

  void require_present() const {
    if (!solving_) fail(Derived::name, "the factor has been moved from");
  }

  // For a use that writes to anything.
  [[nodiscard]] std::unique_lock<std::mutex> take_turn() const {
    require_present();
    std::unique_lock lock(solving_->mutex);
    require_usable();
    return lock;
  }

  void require_usable() const {
    require_present();
    if (failure_) std::rethrow_exception(failure_);
  }

  // For work that overwrites the factors: if it throws, so does every use until it next succeeds.
  template <class Work>
  void overwrite(const context& ctx, const Work& work) const {
    require_present();
    detail::require_dense_call(ctx, Space{}, Derived::name);
    try {
      work();
      failure_ = nullptr;
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  struct solve_storage {
    std::mutex mutex;
    dense_storage<T, Space> columns;
  };

  Factors factors_;
  std::optional<context> home_;
  std::unique_ptr<solve_storage> solving_ = std::make_unique<solve_storage>();
  mutable std::exception_ptr failure_;
};

}  // namespace spla::detail

// Lets a factor's element type and space be deduced from its matrix and context.
#define SPLA_DEDUCE_FACTOR(factor)                                                               \
  template <detail::dense_matrix Matrix, class... Options>                                       \
  factor(Matrix&&, Options...)                                                                   \
      -> factor<typename detail::bare<Matrix>::value_type, detail::work_space<context, Matrix>>; \
  template <detail::any_context Context, detail::dense_matrix Matrix, class... Options>          \
  factor(const Context&, Matrix&&, Options...)                                                   \
      ->factor<typename detail::bare<Matrix>::value_type, detail::work_space<Context, Matrix>>
