// The base of preconditioners and relaxations: set-up from a square matrix, and `update_values`.
#pragma once

#include <spla/core/exclusive_use.h>
#include <spla/core/owner_shape.h>
#include <spla/formats/array1d.h>
#include <spla/formats/csr_survey.h>
#include <spla/formats/store.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// Calls a method's private members. Each method declares this a friend.
struct method_access {
  template <class Method>
  static constexpr std::string_view name_of() {
    return Method::name;
  }

  template <class Method, class... Arguments>
  static void build(Method& method, const Arguments&... arguments) {
    method.build(arguments...);
  }

  template <class Method, class... Arguments>
  static void set_up(Method& method, const Arguments&... arguments) {
    method.set_up(arguments...);
  }

  template <class Method, class... Arguments>
  static void apply(const Method& method, Arguments&&... arguments) {
    method.apply(arguments...);
  }

  template <class Method, class... Arguments>
  static void relax(const Method& method, Arguments&&... arguments) {
    method.relax(arguments...);
  }
};

// Base has the shape and the nested types. Reader(ctx, call, const view) takes what the method
// needs of a matrix, and has a `mark()` that returns a `pattern_mark`. Method has a
// `name` and a build(ctx, call, reader, keeps_pattern) that changes nothing unless it succeeds.
template <class Method, class Base, class Reader>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): Method derives through other bases
class refreshable : public Base {
  static_assert(library_value<typename Base::value_type>,
                "spla: a preconditioner or relaxation holds float or double values, real or "
                "complex; for a matrix of integers, name one as its first template argument");

 public:
  /// Takes the values of a matrix with the same pattern, in any format and order. A DIA or dense
  /// matrix, whose zeros are not entries, may also have another pattern. Waits. A CUDA graph that
  /// uses this object must be captured again.
  ///
  /// Throws `invalid_input_exception` for another shape or pattern, and otherwise as the
  /// constructor; the object is then as it was.
  template <matrix_operand Matrix>
  void update_values(const context& ctx, const Matrix& A) {
    const auto call = join(method_access::name_of<Method>(), "::update_values");
    mark_.require_shape(call, "A", A);
    take(ctx, call, A, !drops_zeros<Matrix>());
  }

  template <matrix_operand Matrix>
  void update_values(const Matrix& A) {
    update_values(after_all_streams(typename Base::memory_space{}), A);
  }

 protected:
  // The last step of a constructor.
  template <class Matrix>
  void set_up(const context& ctx, const Matrix& A) {
    set_up(ctx, method_access::name_of<Method>(), A);
  }

  template <class Matrix>
  void set_up(const context& ctx, std::string_view call, const Matrix& A) {
    require_square(call, A);
    take(ctx, call, A, false);
  }

  [[nodiscard]] std::size_t size() const { return mark_.num_rows; }

  // The method's kernels index without bounds checks, so they rely on this test.
  void require_length(std::string_view name, std::size_t length) const {
    if (length == size()) return;
    fail(method_access::name_of<Method>(), name, " has ", length, " elements but the matrix is ",
         size(), " x ", size());
  }

 private:
  friend method_access;

  template <class Matrix>
  void take(const context& ctx, std::string_view call, const Matrix& A, bool needs_pattern) {
    static_assert(std::same_as<typename Matrix::memory_space, typename Base::memory_space>,
                  "spla: a preconditioner or relaxation is made from a matrix in its own memory "
                  "space");
    const call_scope scope(ctx);
    const Reader reader(ctx, call, detail::input_of(call, A));
    const pattern_mark given = reader.mark();
    if (needs_pattern) mark_.require_same(call, "A", given);
    method_access::build(static_cast<Method&>(*this), ctx, call, reader,
                         size() != 0 && mark_.matches(given));
    wait_for_stream(ctx, typename Base::memory_space{});
    static_cast<owner_shape&>(*this) = mark_ = given;
  }

  pattern_mark mark_;  // the public shape can be written to
};

}  // namespace spla::detail

// Lets a method's three template arguments be deduced from its matrix.
#define SPLA_DEDUCE_METHOD(method)                                          \
  template <matrix_operand Matrix, class... Settings>                       \
  method(const context&, const Matrix&, const Settings&...)                 \
      -> method<typename Matrix::value_type, typename Matrix::memory_space, \
                detail::own_index_t<Matrix>>;                               \
  template <matrix_operand Matrix, class... Settings>                       \
  method(const Matrix&, const Settings&...)                                 \
      ->method<typename Matrix::value_type, typename Matrix::memory_space,  \
               detail::own_index_t<Matrix>>

namespace spla::detail {

template <class T, class Space>
class work_vectors {
 public:
  work_vectors() = default;

  // Room for so many elements in double precision, since a float method may get double vectors.
  work_vectors(const context& ctx, std::size_t elements) : home_(&context_access::state(ctx)) {
    const std::size_t bytes = checked_product("array1d", elements, sizeof(common_t<T, double>));
    array_access::adopt(bytes_, buffer<unsigned char, Space>(ctx, bytes));
  }

  // Calls work(address). Other contexts get their own memory, since they may run concurrently.
  template <class Element, class Work>
  void lend(const context& ctx, std::size_t elements, const Work& work) const {
    if (&context_access::state(ctx) == home_ && elements * sizeof(Element) <= bytes_.size()) {
      const auto turn = in_use_.turn(ctx);
      work(reinterpret_cast<Element*>(bytes_.raw_data()));
    } else {
      const buffer<Element, Space> own(ctx, elements);
      work(own.data());
    }
  }

 private:
  mutable array1d<unsigned char, Space> bytes_;
  const context_state* home_ = nullptr;  // only compared
  exclusive_use<host_memory> in_use_;    // host work ignores a context, so threads may share one
};

}  // namespace spla::detail
