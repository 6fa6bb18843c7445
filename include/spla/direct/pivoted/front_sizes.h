// The work and the memory that a front with pivoting takes.
#pragma once

#include <spla/direct/symbolic/schedule.h>

#include <cstddef>

namespace spla::detail {

// About the multiplications that all its pivots take.
inline double front_work(std::size_t rows, std::size_t summed) {
  const auto side = static_cast<double>(rows) - static_cast<double>(summed) / 2;
  return side * side * static_cast<double>(summed);
}

inline bool takes_steps(std::size_t rows, std::size_t summed, const front_tuning& tuning) {
  return front_work(rows, summed) >= tuning.stepped_flops;
}

// The elements that it needs only while its stage is factored.
inline std::size_t scratch_for(std::size_t rows, std::size_t summed, bool is_symmetric,
                               const front_tuning& tuning) {
  return (is_symmetric ? (rows - summed) * summed : 0) +
         (takes_steps(rows, summed, tuning) ? rows * lesser<std::size_t>(summed, front::step) : 0);
}

// A planned size, with a margin for a few delayed pivots.
inline std::size_t with_delays(std::size_t size) { return size + size / 32; }

}  // namespace spla::detail
