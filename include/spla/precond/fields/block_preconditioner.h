// A preconditioner for each field of a system, joined into one.
//   spla::precond::field_split<int, spla::host_memory> split(n, spla::index_range(0, 6), rows);
//   spla::precond::block_preconditioner P(A, split, spla::precond::block_form::diagonal,
//                                         spla::precond::ilu0(split.block(A, 0, 0)), M);
#pragma once

#include <spla/precond/detail/composite_operator.h>
#include <spla/precond/detail/held_operator.h>
#include <spla/precond/fields/field_split.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::precond {

/// Which of K's blocks off the diagonal a `block_preconditioner` takes into account.
enum class block_form : std::uint8_t {
  /// None. If the parts are Hermitian positive definite, so is the whole, as CG and MINRES need.
  diagonal,
  /// Those below the diagonal: the fields are solved from the first to the last.
  lower,
  /// Those above it: the fields are solved from the last to the first.
  upper
};

/// Solves with the block diagonal or a block triangle of K, where part i stands for the inverse of
/// diagonal block i. A part is any operator on its field: a preconditioner, a factor, a matrix or
/// your own. One that is passed as an lvalue must outlive this object, and can be updated in place;
/// any other is moved in. It holds a copy of the blocks off the diagonal, and moves but does not
/// copy.
template <class T, class Space, class Index = int>
class block_preconditioner
    : public detail::composite_operator<block_preconditioner<T, Space, Index>, T, Space, Index> {
  using value = detail::compute_t<T>;

 public:
  block_preconditioner() = default;

  /// Waits. Throws `invalid_input_exception` unless K has the split's size and each field has one
  /// part of its size, and `format_exception` for broken indices.
  template <matrix_operand Matrix, operator_operand... Parts>
  block_preconditioner(const context& ctx, const Matrix& K, const field_split<Index, Space>& split,
                       block_form form, Parts&&... parts)
      : is_upper_(form == block_form::upper) {
    split.require_matrix(name, K);
    if (sizeof...(Parts) != split.fields())
      detail::fail(name, "there are ", split.fields(), " fields but ", sizeof...(Parts), " parts");
    (fields_.push_back({{name, std::forward<Parts>(parts)}, 0, {}}), ...);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      field& own = fields_[i];
      const std::size_t size = split.unknowns(i).size();
      if (!detail::has_shape(own.part, size, size)) {
        detail::fail(name, "part ", i, " is ", own.part.num_rows, " x ", own.part.num_cols,
                     " but field ", i, " has ", size, " unknowns");
      }
      own.first = split.unknowns(0, i).size();
      const auto solved = is_upper_ ? split.unknowns(i + 1, split.fields()) : split.unknowns(0, i);
      if (form == block_form::diagonal || solved.empty()) continue;
      spla::submatrix(ctx, K, split.unknowns(i), solved, own.coupling);
    }
    this->reserve(ctx, split.size(), 0, split.unknowns(0, split.fields()));
  }

  template <matrix_operand Matrix, operator_operand... Parts>
  block_preconditioner(const Matrix& K, const field_split<Index, Space>& split, block_form form,
                       Parts&&... parts)
      : block_preconditioner(detail::after_all_streams(Space{}), K, split, form,
                             std::forward<Parts>(parts)...) {}

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::block_preconditioner";

  struct field {
    detail::held_operator<value, Space> part;
    std::size_t first;
    csr_matrix<Index, value, Space> coupling;  // to the fields that are solved before it
  };

  void apply(const context& ctx, value* x, value* y, value* /*spare*/) const {
    for (std::size_t step = 0; step < fields_.size(); ++step) {
      const field& own = fields_[is_upper_ ? fields_.size() - 1 - step : step];
      const auto& C = own.coupling;
      if (C.num_entries != 0) {
        const value* const solved = y + (is_upper_ ? own.first + C.num_rows : 0);
        spla::multiply(ctx, -1, C, array_view<const value, Space>(solved, C.num_cols), 1,
                       array_view<value, Space>(x + own.first, C.num_rows));
      }
      own.part.apply(ctx, x + own.first, y + own.first);
    }
  }

  std::vector<field> fields_;
  bool is_upper_ = false;
};

template <matrix_operand Matrix, class Index, class Space, class... Parts>
block_preconditioner(const context&, const Matrix&, const field_split<Index, Space>&, block_form,
                     Parts&&...) -> block_preconditioner<typename Matrix::value_type, Space, Index>;

template <matrix_operand Matrix, class Index, class Space, class... Parts>
block_preconditioner(const Matrix&, const field_split<Index, Space>&, block_form, Parts&&...)
    -> block_preconditioner<typename Matrix::value_type, Space, Index>;

}  // namespace spla::precond
