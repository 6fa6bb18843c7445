// Gathers a thread block's terms of real `unordered_sums` in shared memory. Neighbouring rows share
// most of their columns, so far fewer atomic operations reach the L2 cache, whose rate limits them.
#pragma once

#include <spla/backend/cuda/unordered_sum.h>

#if SPLA_HAS_KERNELS
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Sum i may use only line i % lines, and the first to ask gets it. The others go straight to global
// memory. The additions are exact, so who wins makes no difference to the result.
// It lies in shared memory, and serves one pass. All the block's threads make each call together.
template <class T>
class cached_sums {
  using sum = unordered_sum<T>;

 public:
  static constexpr int most_terms = 2048;

  __device__ void clear() {
    for (unsigned line = threadIdx.x; line < lines; line += blockDim.x) {
      tags_[line] = 0;
      SPLA_UNROLL()
      for (auto& part : words_) part[line] = 0;
    }
    __syncthreads();
  }

  template <int Count>
  __device__ void prepare(const unordered_sums<T>& sums, const std::size_t (&targets)[Count],
                          const T (&terms)[Count]) {
    SPLA_UNROLL()
    for (int i = 0; i < Count; ++i) {
      const int exponent = sum::exponent_of(terms[i]);
      if (exponent != 0 && claim(targets[i])) {
        atomicMax(&words_[0][targets[i] % lines], exponent);
      } else {
        sums[targets[i]].raise_scale(exponent);
      }
    }
    __syncthreads();
    for (unsigned line = threadIdx.x; line < lines; line += blockDim.x) {
      if (tags_[line] != 0) atomicMax(sums[owner_of(line)].scale, words_[0][line]);
    }
  }

  template <int Count>
  __device__ void add(const unordered_sums<T>& sums, const std::size_t (&targets)[Count],
                      const T (&terms)[Count]) {
    int exponents[Count];
    SPLA_UNROLL()
    for (int i = 0; i < Count; ++i) exponents[i] = *sums[targets[i]].scale;
    SPLA_UNROLL()
    for (int i = 0; i < Count; ++i) {
      auto found = sums[targets[i]].digits_of(terms[i], exponents[i]);
      const bool is_kept = terms[i] != 0 && claim(targets[i]);
      if (is_kept) {
        SPLA_UNROLL()
        for (int place = 0; place < sum::limbs; ++place) {
          const auto digit = static_cast<std::int64_t>(found.digits[place]);
          atomicAdd(&words_[2 * place][targets[i] % lines], static_cast<int>(digit & low_mask));
          atomicAdd(&words_[2 * place + 1][targets[i] % lines],
                    static_cast<int>(digit >> low_bits));
        }
        found = {};
      }
      if (__any_sync(all_lanes, static_cast<int>(!is_kept)) != 0)
        sums[targets[i]].template add_digits<adding::by_warp>(found);
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < lines * sum::limbs; i += blockDim.x) {
      const unsigned line = i / sum::limbs;
      const auto place = static_cast<int>(i % sum::limbs);
      if (tags_[line] == 0) continue;
      const std::int64_t digit =
          words_[2 * place][line] + words_[2 * place + 1][line] * (low_mask + 1);
      sums[owner_of(line)].add_digit(place, static_cast<limb>(digit));
    }
  }

 private:
  static constexpr unsigned lines = 1024;

  // Shared memory adds 64-bit words atomically only in a loop, so each digit is cut in two.
  static constexpr int low_bits = 20;
  static constexpr std::int64_t low_mask = (1 << low_bits) - 1;
  static_assert(most_terms * low_mask <= INT32_MAX &&
                std::int64_t{most_terms} << (most_digit_bits - low_bits) <= INT32_MAX);

  __device__ bool claim(std::size_t target) {
    const auto mine = static_cast<unsigned>(target / lines) + 1;
    unsigned& tag = tags_[target % lines];
    const unsigned before = atomicCAS(&tag, 0U, mine);
    return before == 0 || before == mine;
  }

  [[nodiscard]] __device__ std::size_t owner_of(unsigned line) const {
    return std::size_t{tags_[line] - 1} * lines + line;
  }

  unsigned tags_[lines];  // 0, or one more than the sum's number over `lines`
  int words_[2 * sum::limbs][lines];
};

}  // namespace spla::detail
#endif
