// The solver frame for vectors that are spread over ranks. Each pass is split in two, and the ranks
// add up their sums in between. So the scalars, and every branch on them, agree on all ranks.
#pragma once

#include <spla/distributed/detail/nccl_sums.h>
#include <spla/distributed/detail/solve_operators.h>
#include <spla/iterative/solve_frame.h>

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

namespace spla::detail {

// As a method's Space this selects the frame below. The back ends see its base, Space.
template <class Space>
struct across_ranks : Space {};

// The first half of a pass, which leaves the scalars as they are.
template <class Work, class Sums>
struct leave_own_sums : Work {
  static constexpr bool has_end = true;

  Sums* own;

  SPLA_HOST_DEVICE void end(typename Work::kept& /*mine*/, const Sums& sum) const { *own = sum; }
};

// Sums over all ranks, which are on the host unless NCCL has left them on the device.
template <class Sums>
struct rank_totals {
  Sums from_host;
  const Sums* on_device;

  [[nodiscard]] SPLA_HOST_DEVICE Sums get() const {
    return on_device != nullptr ? *on_device : from_host;
  }
};

// The second half, for one thread.
template <class Work, class Sums>
struct end_with_totals {
  Work work;
  rank_totals<Sums> totals;

  SPLA_HOST_DEVICE void operator()(std::size_t /*i*/) const {
    auto mine = work.begin();
    work.end(mine, totals.get());
  }
};

template <class T>
struct store_dots {
  rank_totals<product_dots<T>> totals;
  product_dots<T>* dots;

  // One member at a time, since g++ 12 warns falsely about a copy of the whole.
  SPLA_HOST_DEVICE void operator()(std::size_t /*i*/) const {
    dots->with_w = totals.get().with_w;
    dots->with_itself = totals.get().with_itself;
  }
};

// Every member that it redefines is collective.
template <class T, class Space>
struct solve_frame<T, across_ranks<Space>> : solve_frame<T, Space> {
  using local = solve_frame<T, Space>;
  using local::ctx;
  using local::state;

  static constexpr std::size_t most_sum_bytes = 4096;

  rank_group& group;
  std::size_t total_size;
  const nccl_sums* nccl;  // null if MPI adds up the sums
  std::byte* own_sums = take<std::byte>(most_sum_bytes);

  [[nodiscard]] std::size_t size_over_ranks() const { return total_size; }

  // Never null, so that a rank with no rows takes the same branches.
  template <class U>
  [[nodiscard]] U* take(std::size_t count) const {
    U* taken = nullptr;
    group.together([&] { taken = local::template take<U>(greater<std::size_t>(count, 1)); });
    return taken;
  }
  [[nodiscard]] T* vector() const { return take<T>(this->size()); }

  template <class Pass>
  void run(const Pass& pass) const {
    if constexpr (std::is_same_v<sums_of<Pass>, no_sums>) {
      group.attempt([&] { local::run(pass); });
    } else {
      run_independent(1, [&](std::size_t /*k*/) { return pass; });
    }
  }

  template <class Make>
  void run_independent(std::size_t passes, const Make& make) const {
    using totals = sums_of<decltype(make(0))>;
    std::array<totals, most_sum_bytes / sizeof(totals)> all;
    auto* const own = reinterpret_cast<totals*>(own_sums);
    for (std::size_t first = 0; first < passes; first += all.size()) {
      const std::span batch(all.data(), lesser(all.size(), passes - first));
      for (std::size_t k = 0; k < batch.size(); ++k) sum_own(make(first + k), own + k);
      add_over_ranks(own, batch);
      for (std::size_t k = 0; k < batch.size(); ++k) end_pass(make(first + k), batch[k], own + k);
    }
  }

  // Whether to hide a sum behind a product. That costs CG three more trips through a vector, which
  // at these sizes take about as long as a sum over a network, 20 microseconds. It also adds a
  // recurrence, whose rounding errors can triple the steps in float.
  [[nodiscard]] bool overlaps_sums() const {
    constexpr std::size_t most_rows = any_on_device<Space> ? 2'500'000 : 8000;
    return std::same_as<real_t<T>, double> && nccl == nullptr &&
           total_size / group.size() <= most_rows;
  }

  // Runs the pass, and calls meanwhile() as its sums travel. Needs `overlaps_sums`.
  template <class Pass, class Meanwhile>
  void run_overlapping(const Pass& pass, const Meanwhile& meanwhile) const {
    auto* const own = reinterpret_cast<sums_of<Pass>*>(own_sums);
    sums_of<Pass> totals;
    sum_own(pass, own);
    add_over_ranks(own, std::span(&totals, 1), meanwhile);
    end_pass(pass, totals, own);
  }

  template <class Pass>
  void run_ignoring_sums(const Pass& pass) const {
    sum_own(pass, reinterpret_cast<sums_of<Pass>*>(own_sums));
  }

  void multiply_with_dots(const T* v, T* y, const T* w) const {
    group.attempt([&] { local::multiply_with_dots(v, y, w); });
    product_dots<T> totals;
    add_over_ranks(&state->dots, std::span(&totals, 1));
    if (nccl != nullptr) return;
    detail::for_each(ctx, Space{}, 1, store_dots<T>{{totals, nullptr}, &state->dots});
  }

  template <class Pass>
  void run_and_multiply(const Pass& pass, const T* r, T* z, T* y) const {
    struct both {
      product_dots<T> dots;
      sums_of<Pass> of_pass;
    } totals;
    auto* const own = reinterpret_cast<both*>(own_sums);
    sum_own(pass, &own->of_pass);
    this->precondition_unless_fused(r, z);
    group.attempt([&] { this->A.apply_with_dots(ctx, z, y, r, &own->dots); });
    add_over_ranks(own, std::span(&totals, 1));
    end_pass(pass, totals.of_pass, &own->of_pass);
    detail::for_each(ctx, Space{}, 1,
                     store_dots<T>{totals_of(totals.dots, &own->dots), &state->dots});
  }

  // NCCL's sums carry no word of an exception, so the ranks agree before they act on any.
  [[nodiscard]] solve_progress read_progress() const {
    if (nccl != nullptr) group.agree();
    return local::read_progress();
  }
  [[nodiscard]] measured_norms read_measured() const {
    if (nccl != nullptr) group.agree();
    return local::read_measured();
  }

  template <class Room>
  [[nodiscard]] row_sizes sizes_of(solver_operator<T, Space>& map, const Room& /*room*/,
                                   T* /*y*/) const {
    auto* const largest = take<double>(this->size());
    group.attempt(
        [&] { static_cast<partitioned_operator<T, Space>&>(map).find_largest(ctx, largest); });
    return {largest};
  }

 private:
  template <class Pass>
  using sums_of = decltype(std::declval<const Pass&>()(std::declval<typename Pass::scalars>(), 0));

  template <class Pass, class Sums>
  void sum_own(const Pass& pass, Sums* own) const {
    group.attempt([&] {
      detail::fold(ctx, Space{}, this->size(),
                   leave_own_sums<pass_work<Pass, T>, Sums>{{pass, state}, own});
    });
  }

  template <class Pass, class Sums>
  void end_pass(const Pass& pass, const Sums& fetched, const Sums* own) const {
    detail::for_each(
        ctx, Space{}, 1,
        end_with_totals<pass_work<Pass, T>, Sums>{{pass, state}, totals_of(fetched, own)});
  }

  template <class Sums>
  [[nodiscard]] rank_totals<Sums> totals_of(const Sums& fetched, const Sums* own) const {
    return {fetched, nccl != nullptr ? own : nullptr};
  }

  // Every pass's sums are made of doubles. NCCL adds them in place; MPI waits, and writes `totals`.
  template <class Sums, class... Meanwhile>
  void add_over_ranks(Sums* own, std::span<Sums> totals, const Meanwhile&... meanwhile) const {
    const std::span bytes = std::as_writable_bytes(totals);
    if (nccl != nullptr) return nccl->add_up(ctx, own, bytes.size() / sizeof(double));
    group.attempt([&] {
      detail::copy_elements(
          ctx, "krylov",
          array_view<const std::byte, Space>(reinterpret_cast<const std::byte*>(own), bytes.size()),
          spla::host_view(bytes.data(), bytes.size()));
    });
    group.add_up(bytes, meanwhile...);
  }
};

}  // namespace spla::detail
