// A random pattern.
//   spla::gallery::random(A, 1000, 1000, /*samples=*/5000);
#pragma once

#include <spla/gallery/detail/generate.h>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace spla {
namespace detail {

template <class Writer>
struct draw_entry {
  std::uint64_t seed;
  std::size_t rows;
  std::size_t cols;
  Writer write;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    write(k, split_mix(seed, 2 * k) % rows, split_mix(seed, 2 * k + 1) % cols, 0);
  }
};

}  // namespace detail

namespace gallery {

/// An m x n matrix with a 1 at each of `samples` places drawn uniformly. A place that is drawn
/// again is still 1, so there may be fewer entries. They depend on the seed alone, in either space.
/// Waits and throws as `generate_matrix_from_stencil`, and throws if there is no place to draw.
template <matrix_operand Matrix>
void random(const context& ctx, Matrix&& A, std::size_t m, std::size_t n, std::size_t samples,
            std::uint64_t seed = 0) {
  using namespace detail;
  using index = typename triplet_index<bare<Matrix>>::type;
  using value = typename bare<Matrix>::value_type;
  using space = typename bare<Matrix>::memory_space;
  constexpr const char* call = "gallery::random";
  require_generable(call, m, n, samples, A);
  if (samples != 0 && (m == 0 || n == 0)) {
    fail(call, "a ", m, " x ", n, " matrix has no room for ", samples, " samples");
  }
  const triplets<index, value, space> drawn(ctx, m, n, samples);
  detail::for_each(ctx, space{}, samples,
                   draw_entry<decltype(drawn.write())>{split_mix(seed, 0), m, n, drawn.write()});
  const coordinates<index, index, space> at{drawn.rows.data(), drawn.columns.data(), samples, m, n};
  auto unique = sort_and_merge<index, value>(ctx, call, at, drawn.values.data());
  copy_elements(ctx, call, constant_array<value>(unique.values.size(), value(1)),
                whole(unique.values));
  store_triplets(ctx, call, std::move(unique), A);
  wait_for_stream(ctx, space{});
}

template <matrix_operand Matrix>
void random(Matrix&& A, std::size_t m, std::size_t n, std::size_t samples, std::uint64_t seed = 0) {
  gallery::random(default_context(), A, m, n, samples, seed);
}

}  // namespace gallery
}  // namespace spla
