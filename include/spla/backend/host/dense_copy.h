// Visits and copies dense matrices in tiles, so that a change of layout stays in the cache.
#pragma once

#include <spla/backend/common/dense_survey.h>
#include <spla/backend/host/for_each.h>

#include <cstddef>
#include <mutex>

namespace spla::detail {

// Calls function(i, j, survey) for each element, and combines what it adds to the survey.
template <class Function>
survey survey_tiles(std::size_t rows, std::size_t cols, const Function& function) {
  if (rows == 0 || cols == 0) return {};
  const auto width = lesser<std::size_t>(cols, greater<std::size_t>(64, host_piece / rows));
  const auto height = greater<std::size_t>(host_piece / width, 1);
  const std::size_t down = ceil_div(rows, height);
  survey total;
  std::mutex mutex;
  detail::for_each_piece(down * ceil_div(cols, width), [&](std::size_t tile) {
    const std::size_t top = tile % down * height;
    const std::size_t left = tile / down * width;
    survey found;
    for (std::size_t j = left; j < lesser(left + width, cols); ++j) {
      for (std::size_t i = top; i < lesser(top + height, rows); ++i) function(i, j, found);
    }
    const std::scoped_lock lock(mutex);
    total.add(found);
  });
  return total;
}

// Calls function(i, j), with i running fastest.
template <class Function>
void for_each_element(const context& /*ctx*/, host_memory /*space*/, std::size_t rows,
                      std::size_t cols, const Function& function) {
  detail::survey_tiles(rows, cols,
                       [&](std::size_t i, std::size_t j, survey& /*found*/) { function(i, j); });
}

// The two may be the very same elements.
template <class T>
void copy_block(const context& ctx, host_memory space, dense_block<const T> from,
                dense_block<T> to) {
  detail::for_each_element(ctx, space, to.rows, to.cols, [&](std::size_t i, std::size_t j) {
    detail::write(to(i, j), from.value(i, j));
  });
}

template <class T>
survey copy_and_survey(const context& /*ctx*/, host_memory /*space*/, dense_block<const T> from,
                       dense_block<T> to) {
  return detail::survey_tiles(to.rows, to.cols, [&](std::size_t i, std::size_t j, survey& found) {
    const auto value = from.value(i, j);
    found.add({magnitude(value), 0});
    detail::write(to(i, j), value);
  });
}

// Reads `part`, and writes the lower triangle and, if `fills`, its mirror.
// The two may be the same memory, in either layout. With null data in `to` it only surveys.
template <class T>
survey copy_hermitian(const context& /*ctx*/, host_memory /*space*/, dense_block<const T> from,
                      dense_block<T> to, triangle part, bool fills) {
  return detail::survey_tiles(to.rows, to.cols, [&](std::size_t i, std::size_t j, survey& found) {
    if (i < j) return;
    const auto value = hermitian_element(from.value(i, j), from.value(j, i), i == j, part, found);
    if (to.data == nullptr) return;
    if (fills) detail::write(to(j, i), spla::conj(value));
    detail::write(to(i, j), value);
  });
}

}  // namespace spla::detail
