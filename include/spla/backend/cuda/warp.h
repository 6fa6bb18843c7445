// Loads, stores and warp exchanges for any element type.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/scalar.h>

#if SPLA_HAS_KERNELS
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return thread_index() % warp_size; }
__device__ inline int warp_index() { return thread_index() / warp_size; }

// The widest word that an address of this alignment can be read in.
template <std::size_t Alignment>
using word = std::conditional_t<
    (Alignment >= 16), uint4,
    std::conditional_t<
        Alignment == 8, unsigned long long,
        std::conditional_t<Alignment == 4, unsigned,
                           std::conditional_t<Alignment == 2, unsigned short, unsigned char>>>>;

// Data that is read once is loaded as streaming, which leaves the caches to x.
enum class reuse : std::uint8_t { once, often };

template <reuse Reuse, class Word>
__device__ Word load_word(const Word* from) {
#if defined(__CUDA_ARCH__)
  return Reuse == reuse::once ? __ldcs(from) : __ldg(from);
#else
  return *from;
#endif
}

// Reads Count elements. If there are several, `from` must pass `aligned_for`.
template <reuse Reuse, int Count = 1, class T>
__device__ void load(compute_t<T>* to, const T* from) {
  using word_type = word<Count == 1 ? alignof(T) : Count * sizeof(T)>;
  constexpr int word_count = Count * sizeof(T) / sizeof(word_type);
  const auto* source = reinterpret_cast<const word_type*>(from);
  word_type words[word_count];
  SPLA_UNROLL()
  for (int i = 0; i < word_count; ++i) words[i] = detail::load_word<Reuse>(source + i);
  memcpy(static_cast<void*>(to), words, sizeof(words));
}

template <reuse Reuse, class T>
__device__ compute_t<T> load(const T* from) {
  compute_t<T> value;
  detail::load<Reuse>(&value, from);
  return value;
}

// Asks for the address's sector to be brought into the L2 cache.
__device__ inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

template <int Count, class T>
bool aligned_for(const T* address) {
  return Count == 1 || is_aligned(address, sizeof(word<Count * sizeof(T)>));
}

template <class T, class Value>
__device__ void store_once(T* to, const Value& value) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::is_floating_point_v<T>) {
    __stcs(to, static_cast<T>(value));
  } else
#endif
  {
    detail::write(*to, value);
  }
}

// Returns the value, but stops the compiler from recomputing it at each use.
template <class T>
__device__ T opaque(T value) {
#if defined(__CUDA_ARCH__)
  if constexpr (sizeof(T) == 8) {
    asm("" : "+l"(value));
  } else {
    asm("" : "+r"(value));
  }
#endif
  return value;
}

// Shared memory for a type whose constructor a __shared__ variable may not run.
template <class T, int Count>
struct shared_array {
  alignas(16) unsigned char bytes[Count * sizeof(T)];

  __device__ T* data() { return reinterpret_cast<T*>(bytes); }
};

template <class T, class Exchange>
__device__ T exchange_words(T value, const Exchange& exchange) {
  unsigned words[ceil_div(sizeof(T), sizeof(unsigned))] = {};
  memcpy(words, static_cast<const void*>(&value), sizeof(T));
  SPLA_UNROLL()
  for (unsigned& part : words) part = exchange(part);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

template <class T>
__device__ T from_lane(T value, int lane) {
  return exchange_words(value, [lane](unsigned w) { return __shfl_sync(all_lanes, w, lane); });
}

template <class T>
__device__ T from_lower_lane(T value, unsigned gap) {
  return exchange_words(value, [gap](unsigned w) { return __shfl_up_sync(all_lanes, w, gap); });
}

// Gives each lane the sum over its aligned group of `lanes`, a power of two.
template <class T>
__device__ T sum_over_lanes(T value, int lanes = warp_size) {
  for (int gap = lanes / 2; gap > 0; gap /= 2) {
    value +=
        exchange_words(value, [gap](unsigned w) { return __shfl_xor_sync(all_lanes, w, gap); });
  }
  return value;
}

// The whole warp calls work(lane) in turn for each lane where `asks` is true.
template <class Work>
__device__ void for_each_asking_lane(bool asks, const Work& work) {
  for (unsigned left = __ballot_sync(all_lanes, asks); left != 0; left &= left - 1) {
    work(__ffs(static_cast<int>(left)) - 1);
  }
}

}  // namespace spla::detail
#endif
