// A or M behind a virtual interface, so that each method is compiled once for each vector type.
#pragma once

#include <spla/backend/cuda/fold.h>
#include <spla/backend/host/fold.h>
#include <spla/iterative/linear_operator.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace spla::detail {

// Whether memory lasts for one solve, or belongs to a solver object and may outlive the stream.
enum class lifetime : std::uint8_t { call, object };

template <class T>
struct dots_of_element {
  const T* w;
  const T* y;

  SPLA_HOST_DEVICE product_dots<T> operator()(std::size_t i) const {
    return product_dots<T>::of(w[i], y[i]);
  }
};

// Every address is in Space, and nothing waits but `expect_many_products`.
template <class T, class Space>
class solver_operator : public owner_shape {
 public:
  template <class Shape>
  explicit solver_operator(const Shape& A) : owner_shape(A.num_rows, A.num_cols, A.num_entries) {}
  solver_operator(const solver_operator&) = delete;
  solver_operator& operator=(const solver_operator&) = delete;
  virtual ~solver_operator() = default;

  // y = A x.
  virtual void apply(const context& ctx, const T* x, T* y) = 0;

  virtual void apply_with_dots(const context& ctx, const T* x, T* y, const T* w,
                               product_dots<T>* dots) {
    apply(ctx, x, y);
    detail::fold(ctx, Space{}, num_rows,
                 store_total<product_dots<T>, dots_of_element<T>>{{w, y}, dots});
  }

  // A hint that enough products are coming to repay planning the matrix.
  virtual void expect_many_products(const context& /*ctx*/) {}

  // The largest modulus in each row, or null if the entries are unknown.
  [[nodiscard]] virtual const double* largest_in_rows(const context& /*ctx*/) { return nullptr; }

  // These two let a method fuse a preconditioner into its own passes.
  [[nodiscard]] virtual bool is_identity() const { return false; }
  [[nodiscard]] virtual const T* diagonal() const { return nullptr; }

  [[nodiscard]] bool is_elementwise() const { return is_identity() || diagonal() != nullptr; }
};

// The identity, where the caller gave no preconditioner.
template <class T, class Space>
class absent_operator final : public solver_operator<T, Space> {
 public:
  using solver_operator<T, Space>::solver_operator;

  void apply(const context& ctx, const T* x, T* y) override {
    detail::copy_elements(ctx, "krylov", array_view<const T, Space>(x, this->num_rows),
                          array_view<T, Space>(y, this->num_rows));
  }

  [[nodiscard]] bool is_identity() const override { return true; }
};

// An operator with this base is given `spla::complex` vectors, whatever its own complex type.
struct prefers_compute_type {};

// Anything that `apply_operator` takes, by reference.
template <class T, class Space, class Operator>
class borrowed_operator : public solver_operator<T, Space> {
  // An operator on std::complex gets views of that type, which has the same layout as spla's.
  using element = std::conditional_t<std::same_as<compute_t<typename Operator::value_type>, T> &&
                                         !std::derived_from<Operator, prefers_compute_type>,
                                     typename Operator::value_type, T>;

 public:
  borrowed_operator(std::string_view call, Operator& A)
      : solver_operator<T, Space>(A), call_(call), operator_(&A) {}

  void apply(const context& ctx, const T* x, T* y) override {
    detail::apply_operator(
        ctx, call_, *operator_,
        array_view<const element, Space>(reinterpret_cast<const element*>(x), this->num_cols),
        array_view<element, Space>(reinterpret_cast<element*>(y), this->num_rows));
  }

  [[nodiscard]] bool is_identity() const override { return is_identity_operator<bare<Operator>>; }

  [[nodiscard]] const T* diagonal() const override {
    if constexpr (is_diagonal_operator<bare<Operator>> && requires {
                    { operator_->diagonal_reciprocals.raw_data() } -> std::convertible_to<const T*>;
                  }) {
      const auto& reciprocals = operator_->diagonal_reciprocals;
      if (reciprocals.size() == this->num_rows) return reciprocals.raw_data();
    }
    return nullptr;
  }

 private:
  std::string_view call_;
  Operator* operator_;
};

}  // namespace spla::detail
