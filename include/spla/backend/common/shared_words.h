// Relaxed atomic access to unsigned words. It orders no other memory; the end of the kernel or
// loop, or a team's barrier, does that.
#pragma once

#include <spla/core/platform.h>

#include <atomic>
#include <concepts>
#include <type_traits>

namespace spla::detail {

template <std::unsigned_integral Word>
class shared_word {
 public:
  SPLA_HOST_DEVICE explicit shared_word(Word& word) : word_(&word) {}

  [[nodiscard]] SPLA_HOST_DEVICE Word get() const {
#if defined(__CUDA_ARCH__)
    return *static_cast<volatile Word*>(word_);
#else
    return std::atomic_ref(*word_).load(std::memory_order_relaxed);
#endif
  }

  SPLA_HOST_DEVICE void set(Word value) const {
#if defined(__CUDA_ARCH__)
    *static_cast<volatile Word*>(word_) = value;
#else
    std::atomic_ref(*word_).store(value, std::memory_order_relaxed);
#endif
  }

  // Returns what the word held before.
  [[nodiscard]] SPLA_HOST_DEVICE Word add(int amount) const {
#if defined(__CUDA_ARCH__)
    return atomicAdd(native(), static_cast<Word>(amount));
#else
    return std::atomic_ref(*word_).fetch_add(static_cast<Word>(amount), std::memory_order_relaxed);
#endif
  }

  // Returns whether the word held `expected`, and so now holds `value`.
  [[nodiscard]] SPLA_HOST_DEVICE bool replace(Word expected, Word value) const {
#if defined(__CUDA_ARCH__)
    return atomicCAS(native(), expected, value) == expected;
#else
    return std::atomic_ref(*word_).compare_exchange_strong(expected, value,
                                                           std::memory_order_relaxed);
#endif
  }

  // These two read first, to skip the atomic operation where it would change nothing.
  SPLA_HOST_DEVICE void lower_to(Word value) const {
#if defined(__CUDA_ARCH__)
    if (value < get()) atomicMin(native(), value);
#else
    for (Word seen = get(); value < seen && !replace(seen, value);) seen = get();
#endif
  }

  SPLA_HOST_DEVICE void raise_to(Word value) const {
#if defined(__CUDA_ARCH__)
    if (value > get()) atomicMax(native(), value);
#else
    for (Word seen = get(); value > seen && !replace(seen, value);) seen = get();
#endif
  }

 private:
  using native_word = std::conditional_t<sizeof(Word) == 8, unsigned long long, Word>;

  [[nodiscard]] SPLA_HOST_DEVICE native_word* native() const {
    return reinterpret_cast<native_word*>(word_);
  }

  Word* word_;
};

}  // namespace spla::detail
