// What every factor class shares: its device, its state, and the steps round a solve.
#pragma once

#include <spla/core/exclusive_use.h>
#include <spla/dense/detail/right_hand_sides.h>
#include <spla/dense/options.h>

#include <cstddef>
#include <exception>
#include <memory>
#include <string>
#include <utility>

namespace spla::detail {

// Derived has `solve_in_place(ctx, block)`, which turns right-hand sides into solutions, and
// `units()`, the `factor_units` in which it does so.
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
  /// for the next solve, so that threads that share a factor take turns. x and b may have another
  /// precision, and its range.
  ///
  /// Waits. Throws `invalid_input_exception` for a wrong shape, and `numerical_exception` if b is
  /// not finite, x overflows or the last `refactor` failed; x is then as it was.
  template <columns_operand X, columns_operand B>
  auto solve(const context& ctx, X&& x, const B& b) const {
    const auto& self = static_cast<const Derived&>(*this);
    return solve_by(
        ctx, x, b, [&] { return self.units(); },
        [&](dense_block<T> columns) { return self.solve_in_place(ctx, columns); });
  }

  template <columns_operand X, columns_operand B>
  auto solve(X&& x, const B& b) const {
    return solve(by_default(), x, b);
  }

  /// The same as `refactor`, under the name that plans and preconditioners have for it.
  template <class... Arguments>
  void update_values(Arguments&&... arguments) {
    static_cast<Derived&>(*this).refactor(std::forward<Arguments>(arguments)...);
  }

 protected:
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): there may be a base in between
  factorization(const context& ctx, nearly_singular policy)
      : policy_(policy), device_(detail::device_of(ctx, Space{})) {}

  // The steps round a solve, for any pair of `units` and `solve_in_place`.
  template <class X, class B, class Units, class Solve>
  auto solve_by(const context& ctx, X& x, const B& b, const Units& units,
                const Solve& solve_in_place) const {
    static_assert(require_storable<common_t<T, typename input_t<B>::value_type>,
                                   typename view_t<X>::element_type>());
    static const std::string call = join(Derived::name, "::solve");
    const auto turn = take_turn(ctx);
    require_system_shapes(call, factors_.rows(), size(), x, b);
    detail::require_dense_call(ctx, Space{}, call);
    const auto run = [&](const auto& solve_columns) {
      solving_->sides.solve(ctx, call, factors_.rows(), size(), units(), x, b, solve_columns);
    };
    using report = decltype(solve_in_place(dense_block<T>()));
    if constexpr (std::is_void_v<report>) {
      run([&](dense_block<T> columns) {
        if (columns.cols != 0 && size() != 0) solve_in_place(columns);
      });
    } else {
      report made;
      run([&](dense_block<T> columns) { made = solve_in_place(columns); });
      return made;
    }
  }

  // For a call that is given no context.
  [[nodiscard]] default_context_on<Space> by_default() const {
    return default_context_on<Space>(device_);
  }

  void require_present() const {
    if (!solving_) fail(Derived::name, "the factor has been moved from");
  }

  // Only once it has its turn does a thread know whether the one before left the factor usable.
  class checked_turn {
   public:
    checked_turn(const factorization& owner, const context& ctx)
        : held_(owner.solving_->use.turn(ctx)) {
      owner.require_usable();
    }

   private:
    decltype(std::declval<exclusive_use<Space>>().turn(std::declval<context>())) held_;
  };

  // For a use that writes to anything, a shared context included.
  [[nodiscard]] checked_turn take_turn(const context& ctx) const {
    require_present();
    return {*this, ctx};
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
    exclusive_use<Space> use;
    right_hand_sides<T, Space> sides;
  };

  Factors factors_;
  nearly_singular policy_;
  int device_;
  std::unique_ptr<solve_storage> solving_ = std::make_unique<solve_storage>();
  mutable std::exception_ptr failure_;
};

}  // namespace spla::detail

// Lets a factor's element type and space be deduced from its matrix and context.
#define SPLA_DEDUCE_FACTOR(factor)                                                               \
  template <dense_operand Matrix, class... Options>                                              \
  factor(Matrix&&, Options...)                                                                   \
      -> factor<typename detail::bare<Matrix>::value_type, detail::work_space<context, Matrix>>; \
  template <std::derived_from<context> Context, dense_operand Matrix, class... Options>          \
  factor(const Context&, Matrix&&, Options...)                                                   \
      ->factor<typename detail::bare<Matrix>::value_type, detail::work_space<Context, Matrix>>
