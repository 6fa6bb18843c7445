// The base of a relaxation. Each step adds to x a correction that is linear in b - A x.
#pragma once

#include <spla/blas/elementwise.h>
#include <spla/iterative/linear_operator.h>
#include <spla/iterative/refreshable.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

struct smoothing_interval {
  double lower = 0;
  double upper = 0;

  // The margin is because the radius is underestimated, and errors above the interval would grow.
  static smoothing_interval below(double radius) { return {radius / 30, 1.1 * radius}; }

  [[nodiscard]] double centre() const { return lower / 2 + upper / 2; }
  [[nodiscard]] double half_width() const { return upper / 2 - lower / 2; }
};

template <class T, class Space, class Index>
struct relaxation_shape : owner_shape {
  using index_type = Index;
  using value_type = T;
  using memory_space = Space;
};

// x and the work vectors. The first of those is the residual, which a method may overwrite.
template <class Element, class X, class Space>
struct relaxation_step {
  Element* work;
  array_view<X, Space> x;

  [[nodiscard]] array_view<Element, Space> residual() const { return spare(0); }
  [[nodiscard]] array_view<Element, Space> spare(std::size_t k) const {
    return {work + k * x.size(), x.size()};
  }
};

enum class first_guess : std::uint8_t { given, zero };

inline double checked_weight(std::string_view call, double omega) {
  if (!std::isfinite(omega)) fail(call, "omega is not finite");
  return omega;
}

// Method has apply(ctx, A, step, parameters...), which uses its stored parameters if given none. It
// may use `Vectors` work vectors, including the residual.
template <class Method, class T, class Space, class Index, class Reader, std::size_t Vectors = 1>
class relaxation_method : public refreshable<Method, relaxation_shape<T, Space, Index>, Reader> {
 public:
  /// Takes one step of x towards the solution of A x = b, in the widest of the element types. A is
  /// the matrix that this was made from, or a view, plan or operator that stands for it.
  /// `parameters` override the stored ones for this step; each class says which it takes.
  ///
  /// Does not wait unless A does, and results repeat bit for bit. Throws `invalid_input_exception`,
  /// with x untouched, for a bad parameter, or if a size does not match or x shares memory with A
  /// or b.
  template <operator_operand Operator, vector_operand B, vector_operand X, class... Parameters>
  void operator()(const context& ctx, Operator&& A, const B& b, X&& x,
                  const Parameters&... parameters) const {
    relax(ctx, first_guess::given, A, b, x, parameters...);
  }

  template <operator_operand Operator, vector_operand B, vector_operand X, class... Parameters>
  void operator()(Operator&& A, const B& b, X&& x, const Parameters&... parameters) const {
    relax(default_context(), first_guess::given, A, b, x, parameters...);
  }

 protected:
  relaxation_method() = default;  // NOLINT(bugprone-crtp-constructor-accessibility): bases share it

  void reserve_work(const context& ctx) { work_ = {ctx, Vectors * this->size()}; }

 private:
  friend method_access;

  template <class Operator, class B, class X, class... Parameters>
  void relax(const context& ctx, first_guess guess, Operator& A, const B& b, X& x,
             const Parameters&... parameters) const {
    using output = view_t<X>;
    using element = common_t<T, typename Operator::value_type, typename input_t<B>::value_type,
                             typename output::value_type>;
    if constexpr (require_one_space<relaxation_method, Operator, input_t<B>, output>() &&
                  require_storable<element, typename output::element_type>()) {
      constexpr std::string_view call = method_access::name_of<Method>();
      const std::size_t size = this->size();
      if (!has_shape(A, size, size)) {
        fail(call, "A is ", A.num_rows, " x ", A.num_cols, " but was ", size, " x ", size);
      }
      const auto given = detail::input_of(call, b);
      const auto unknown = detail::view_of(call, x);
      this->require_length("b", given.size());
      this->require_length("x", unknown.size());
      require_disjoint(call, "b", given, "x", unknown);
      if constexpr (matrix_operand<Operator>) {
        require_disjoint(call, "A", detail::input_of(call, A), "x", unknown);
      }
      detail::update_contiguously(ctx, call, unknown, [&]<class Stored>(Stored* packed_x) {
        work_.template lend<element>(ctx, Vectors * size, [&](element* memory) {
          const relaxation_step<element, Stored, Space> step{memory, {packed_x, size}};
          if (guess == first_guess::zero) {
            detail::clear_bytes(ctx, step.x);
            blas::copy(ctx, given, step.residual());
          } else {
            detail::apply_operator(ctx, call, A, step.x, step.residual());
            blas::axpby(ctx, given, step.residual(), step.residual(), 1, -1);
          }
          method_access::apply(static_cast<const Method&>(*this), ctx, A, step, parameters...);
        });
      });
    }
  }

  work_vectors<T, Space> work_;
};

}  // namespace spla::detail
