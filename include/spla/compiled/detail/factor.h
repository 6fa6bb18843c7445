// The code of the compiled sparse factors.
#pragma once

#include <spla/compiled/detail/views.h>
#include <spla/compiled/factor.h>
#include <spla/direct/batch.h>
#include <spla/direct/cholesky.h>
#include <spla/direct/detail/entry_counts.h>
#include <spla/direct/ldlt.h>

#include <exception>
#include <memory>

namespace spla {

template <class T, class Space, class Index>
bool detail::compiled_survey<T, Space, Index>::is_hermitian(
    const context& ctx, const compiled::matrix_ref<T, Space, Index>& A) {
  const ordered_csr<Index, T, Space> rows(ctx, "compiled::is_hermitian", A.stored);
  return A.stored.num_rows == A.stored.num_cols &&
         detail::count_entries(ctx, rows.view).not_hermitian == 0;
}

namespace compiled {

template <class T, class Space, class Index>
struct factor<T, Space, Index>::state {
  static constexpr const char* name = "compiled::factor";
  using view = detail::const_csr_view<Index, T, Space>;

  factor_method wanted;
  factor_method method = wanted;
  detail::pattern_mark mark;  // if the method may change
  std::exception_ptr failure;
  // Only the one of `method` is there.
  std::unique_ptr<direct::cholesky<T, Space, Index>> cholesky;
  std::unique_ptr<direct::ldlt<T, Space, Index>> ldlt;
  std::unique_ptr<direct::lu<T, Space, Index>> lu;

  explicit state(factor_method given) : wanted(given) {}

  template <class Use>
  auto with_factor(const Use& use) const {
    if (failure) std::rethrow_exception(failure);
    if (cholesky) return use(*cholesky);
    return ldlt ? use(*ldlt) : use(*lu);
  }

  void take(const context& ctx, const view& A) {
    if (wanted != factor_method::automatic) return take_by(ctx, wanted, A);
    const detail::ordered_csr<Index, T, Space> rows(ctx, name, A);
    detail::require_square(name, A);
    if (method != wanted) mark.require_same(name, "A", rows.mark());
    mark = rows.mark();
    const detail::entry_counts counts = detail::count_entries(ctx, rows.view);
    if (counts.not_hermitian != 0) return take_by(ctx, factor_method::lu, rows.view);
    // A matrix that has been indefinite is likely to stay so.
    if (counts.positive_diagonal != A.num_rows || ldlt)
      return take_by(ctx, factor_method::ldlt, rows.view);
    try {
      take_by(ctx, factor_method::cholesky, rows.view);
    } catch (const numerical_exception&) {
      take_by(ctx, factor_method::ldlt, rows.view);
    }
  }

  void take_by(const context& ctx, factor_method chosen, const view& A) {
    method = chosen;
    if (chosen == factor_method::cholesky) return take_into(ctx, cholesky, A);
    return chosen == factor_method::ldlt ? take_into(ctx, ldlt, A) : take_into(ctx, lu, A);
  }

  template <class Factor>
  void take_into(const context& ctx, std::unique_ptr<Factor>& own, const view& A) {
    if (own) return own->refactor(ctx, A);
    cholesky.reset();
    ldlt.reset();
    lu.reset();
    try {
      own = std::make_unique<Factor>(ctx, A);
    } catch (...) {
      failure = std::current_exception();
      throw;
    }
    failure = nullptr;
  }

  void solve(const context& ctx, output x, input b, bool is_adjoint) const {
    detail::with_view(x, [&](const auto& to) {
      detail::with_view(b, [&](const auto& from) {
        if (is_adjoint && lu) {
          lu->solve_adjoint(ctx, to, from);
        } else {
          with_factor([&](const auto& own) { own.solve(ctx, to, from); });
        }
      });
    });
  }
};

template <class T, class Space, class Index>
factor<T, Space, Index>::factor(const context& ctx, const matrix& A, factor_method wanted)
    : state_(detail::make_state<state>(wanted)) {
  refactor(ctx, A);
  static_cast<owner_shape&>(*this) = {A.stored.num_rows, A.stored.num_cols, A.stored.num_entries};
}

template <class T, class Space, class Index>
void factor<T, Space, Index>::refactor(const context& ctx, const matrix& A) {
  detail::state_of(state::name, state_).take(ctx, detail::plain_matrix(ctx, state::name, A).view);
}

template <class T, class Space, class Index>
void factor<T, Space, Index>::solve(const context& ctx, output x, input b) const {
  detail::state_of(state::name, state_).solve(ctx, x, b, false);
}

template <class T, class Space, class Index>
void factor<T, Space, Index>::solve_adjoint(const context& ctx, output x, input b) const {
  detail::state_of(state::name, state_).solve(ctx, x, b, true);
}

template <class T, class Space, class Index>
void factor<T, Space, Index>::operator()(const context& ctx, input x, output y) const {
  detail::state_of(state::name, state_).with_factor([&](const auto& own) {
    own(ctx, detail::contiguous_view(state::name, "x", x),
        detail::contiguous_view(state::name, "y", y));
  });
}

template <class T, class Space, class Index>
factor_method factor<T, Space, Index>::method() const {
  return detail::state_of(state::name, state_).method;
}

template <class T, class Space, class Index>
description factor<T, Space, Index>::describe() const {
  return detail::state_of(state::name, state_).with_factor([](const auto& own) {
    return own.describe();
  });
}

template <class T, class Space, class Index>
struct batch<T, Space, Index>::state : direct::batch<T, Space, Index> {
  static constexpr const char* name = "compiled::batch";

  using direct::batch<T, Space, Index>::batch;
};

template <class T, class Space, class Index>
batch<T, Space, Index>::batch(const context& ctx, const matrix_ref<T, Space, Index>& A,
                              input values)
    : state_(detail::with_view(values, [&](const auto& view) {
        if (A.is_flipped)
          detail::fail(state::name, "the pattern must be CSR, and not its transpose");
        return detail::make_state<state>(ctx, A.stored, view);
      })) {}

template <class T, class Space, class Index>
void batch<T, Space, Index>::refactor(const context& ctx, input values) {
  state& own = detail::state_of(state::name, state_);
  detail::with_view(values, [&](const auto& view) { own.refactor(ctx, view); });
}

template <class T, class Space, class Index>
direct::batch_report batch<T, Space, Index>::solve(const context& ctx, columns_ref<T, Space> x,
                                                   input b) {
  state& own = detail::state_of(state::name, state_);
  return detail::with_view(x, [&](const auto& to) {
    return detail::with_view(b, [&](const auto& from) { return own.solve(ctx, to, from); });
  });
}

template <class T, class Space, class Index>
const direct::batch_report& batch<T, Space, Index>::report() const {
  return detail::state_of(state::name, state_).report();
}

}  // namespace compiled
}  // namespace spla
