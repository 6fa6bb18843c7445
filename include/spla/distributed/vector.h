// A vector of which each rank holds one run of elements.
#pragma once

#include <spla/blas/reductions.h>
#include <spla/distributed/partition.h>
#include <spla/formats/array1d.h>
#include <spla/iterative/concepts.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla {
namespace distributed {

/// Each rank owns the elements that a `partition` gives it, in Space. Copying, moving and
/// destroying one involve no other rank, and wait as for an `array1d`.
template <class T, class Space>
class vector : public detail::distributed_vector_tag {
 public:
  using value_type = T;
  using memory_space = Space;
  using local_view = array_view<T, Space>;
  using const_local_view = array_view<const T, Space>;

  /// Has no communicator; collective calls throw if they are given it.
  vector() = default;

  /// All `value`. Collective, and waits. Throws `runtime_exception` if a rank's memory runs out.
  explicit vector(const distributed::partition& runs, const T& value = T())
      : vector(default_context(), runs, value) {}
  vector(const context& ctx, const distributed::partition& runs, const T& value = T())
      : partition_(runs) {
    detail::group_of(name, runs).together([&] {
      elements_ = array1d<T, Space>(ctx, runs.local_size(), value);
    });
  }

  /// A copy of this rank's elements, from any vector in either space. Also throws
  /// `invalid_input_exception` if they are not as many as the partition gives the rank.
  template <vector_operand Source>
  vector(const context& ctx, const distributed::partition& runs, const Source& own)
      : partition_(runs) {
    detail::group_of(name, runs).together([&] {
      if (const std::size_t given = detail::input_of(name, own).size();
          given != runs.local_size()) {
        detail::fail(name, "the source has ", given, " elements but the partition gives this rank ",
                     runs.local_size());
      }
      elements_ = array1d<T, Space>(ctx, own);
    });
  }

  template <vector_operand Source>
  vector(const distributed::partition& runs, const Source& own)
      : vector(detail::after_all_streams(typename detail::input_t<Source>::memory_space{}), runs,
               own) {}

  /// The elements of all ranks together.
  [[nodiscard]] std::size_t size() const { return partition_.size(); }

  [[nodiscard]] const distributed::partition& partition() const { return partition_; }

  /// This rank's elements. Its element 0 is the vector's `partition().first()`.
  [[nodiscard]] local_view local() & { return elements_; }
  [[nodiscard]] const_local_view local() const& { return elements_; }
  void local() const&& = delete;  // the view would dangle

  void swap(vector& other) noexcept { std::swap(*this, other); }

 private:
  static constexpr std::string_view name = "distributed::vector";

  distributed::partition partition_;
  array1d<T, Space> elements_;
};

}  // namespace distributed

namespace detail {

template <distributed_vector_operand X>
void require_elements(std::string_view call, std::string_view name, const X& x) {
  if (x.local().size() != x.partition().local_size()) fail(call, name, " has been moved from");
}

// The arguments after x are those of `require_partition`.
template <distributed_vector_operand X>
void require_vector(std::string_view call, std::string_view name, const X& x,
                    std::string_view model_name, const distributed::partition& model,
                    std::string_view unit) {
  require_partition(call, name, x.partition(), model_name, model, unit);
  require_elements(call, name, x);
}

// The functions below are collective. The monitor uses the last three too.

// Joins what `measure_own` gives on each rank.
template <distributed_vector_operand X, class Measure>
auto measure_over_ranks(std::string_view call, const X& x, const Measure& measure_own) {
  rank_group& group = group_of(call, x.partition());
  decltype(measure_own()) own{};
  group.together([&] {
    require_elements(call, "x", x);
    own = measure_own();
  });
  return group.combine(own);
}

template <distributed_vector_operand X>
double norm_over_ranks(const context& ctx, std::string_view call, const X& x) {
  return measure_over_ranks(call, x, [&] { return measure<sum_of_squares>(ctx, x.local()); })
      .root();
}

template <distributed_vector_operand X, class Check>
void check_on_all_ranks(std::string_view call, const X& x, const Check& check_own) {
  group_of(call, x.partition()).together(check_own);
}

template <distributed_vector_operand X, class Condition>
bool holds_on_any_rank(std::string_view call, const X& x, const Condition& condition) {
  rank_group& group = group_of(call, x.partition());
  bool holds = false;
  group.attempt([&] { holds = condition(); });
  return group.any(holds);
}

}  // namespace detail
}  // namespace spla
