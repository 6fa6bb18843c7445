// Divides a system's unknowns into fields, such as velocity and pressure.
//   spla::precond::field_split<int, spla::host_memory> split(n, spla::index_range(0, 6), rows);
#pragma once

#include <spla/algebra/submatrix.h>
#include <spla/algebra/usual_containers.h>
#include <spla/backend/common/shared_words.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace spla {
namespace detail {

template <class Picks, class Index>
struct list_field {
  Picks picks;
  Index* unknowns;
  std::uint32_t* times_listed;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    unknowns[k] = static_cast<Index>(picks.line_at(k));
    static_cast<void>(shared_word(times_listed[picks.line_at(k)]).add(1));
  }
};

struct is_not_listed_once {
  const std::uint32_t* times_listed;

  SPLA_HOST_DEVICE bool operator()(std::size_t i) const { return times_listed[i] != 1; }
};

}  // namespace detail

namespace precond {

/// Lists of unknowns, in which each unknown of a system appears exactly once. A field's equations
/// are the rows with the same numbers as its unknowns. It is copied like an `array1d`.
template <class Index, class Space>
class field_split {
 public:
  field_split() = default;

  /// Each field is an `index_range` or a vector of indices, in either space and in any order.
  /// Waits. Throws `invalid_input_exception` unless they name each of the `size` unknowns once.
  template <index_selection... Fields>
  field_split(const context& ctx, std::size_t size, const Fields&... fields) {
    using namespace detail;
    constexpr const char* call = "precond::field_split";
    require_size(call, "the number of unknowns", size);
    require_index_fits<Index>(call, "the number of unknowns", size);
    unknowns_ = array1d<Index, Space>(ctx, size);
    const buffer<std::uint32_t, Space> times_listed(ctx, size);
    clear_bytes(ctx, whole(times_listed));
    const auto add = [&]<class Field>(const Field& field) {
      const picked_lines<Field, Index, Space> lines(ctx, call, "unknowns", field, size);
      const std::size_t first = starts_.back();
      if (lines.size() > size - first) fail(call, "the fields name more than ", size, " unknowns");
      detail::for_each(ctx, Space{}, lines.size(),
                       list_field<decltype(lines.picks()), Index>{
                           lines.picks(), unknowns_.raw_data() + first, times_listed.data()});
      starts_.push_back(first + lines.size());
    };
    (add(fields), ...);
    const std::size_t bad =
        detail::find_first(ctx, Space{}, size, is_not_listed_once{times_listed.data()});
    if (bad == size) return;
    fail(call, "unknown ", bad, " is named ", element_at(ctx, whole(times_listed), bad),
         " times but must be named once");
  }

  template <index_selection... Fields>
  explicit field_split(std::size_t size, const Fields&... fields)
      : field_split(detail::after_all_streams(Space{}), size, fields...) {}

  /// The number of fields, and of unknowns.
  [[nodiscard]] std::size_t fields() const { return starts_.empty() ? 0 : starts_.size() - 1; }
  [[nodiscard]] std::size_t size() const { return unknowns_.size(); }

  /// The unknowns of the fields from `first` up to, but not including, `last`, field by field. The
  /// view lasts as long as the split. Throws `invalid_input_exception` if there are no such fields.
  [[nodiscard]] array_view<const Index, Space> unknowns(std::size_t first, std::size_t last) const {
    if (first > last || last > fields()) {
      detail::fail("precond::field_split", "there is no field ",
                   detail::greater(first + 1, last) - 1, "; there are ", fields());
    }
    if (first == last) return {};
    return {unknowns_.raw_data() + starts_[first], starts_[last] - starts_[first]};
  }

  /// The same for one field.
  [[nodiscard]] array_view<const Index, Space> unknowns(std::size_t field) const {
    return unknowns(field, field + 1);
  }

  /// The block of K in field i's rows and field j's columns, as a `csr_matrix`. Waits and throws as
  /// `submatrix`, and throws `invalid_input_exception` if K is not of the split's size.
  template <matrix_operand Matrix>
  [[nodiscard]] auto block(const context& ctx, const Matrix& K, std::size_t i,
                           std::size_t j) const {
    require_matrix("precond::field_split::block", K);
    csr_matrix<Index, typename Matrix::value_type, Space> part;
    spla::submatrix(ctx, K, unknowns(i), unknowns(j), part);
    return part;
  }

  template <matrix_operand Matrix>
  [[nodiscard]] auto block(const Matrix& K, std::size_t i, std::size_t j) const {
    return block(default_context(), K, i, j);
  }

  /// Throws `invalid_input_exception`, in the name of `call`, unless K is square and of this size.
  template <matrix_operand Matrix>
  void require_matrix(std::string_view call, const Matrix& K) const {
    if (detail::has_shape(K, size(), size())) return;
    detail::fail(call, "K is ", K.num_rows, " x ", K.num_cols, " but the fields have ", size(),
                 " unknowns");
  }

 private:
  array1d<Index, Space> unknowns_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace precond
}  // namespace spla
