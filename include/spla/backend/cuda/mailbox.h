// Hands values from one thread to others within a running kernel.
#pragma once

#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/warp.h>

#if SPLA_HAS_KERNELS
#include <cstddef>
#include <type_traits>

namespace spla::detail {

inline constexpr unsigned char empty_mailbox_byte = 0xff;

// A value that is its own ready flag, so that it needs no fence: a word of all ones means empty.
// That pattern is a NaN, so a value that has it is posted as another NaN. The two parts of a
// complex number arrive separately.
template <class T>
struct alignas(T) mailbox {
  using word_type = word<sizeof(real_t<T>)>;
  static constexpr int parts = complex_value<T> ? 2 : 1;
  static constexpr word_type empty = ~word_type{0};

  word_type words[parts];

  __device__ static mailbox holding(const T& value) {
    mailbox full;
    memcpy(full.words, &value, sizeof(T));
    for (word_type& part : full.words) part = part == empty ? empty >> 1U : part;
    return full;
  }

  __device__ static mailbox nothing() {
    mailbox none;
    for (word_type& part : none.words) part = empty;
    return none;
  }

  [[nodiscard]] __device__ bool is_full() const {
    return words[0] != empty && words[parts - 1] != empty;
  }

  [[nodiscard]] __device__ T value() const {
    T result;
    memcpy(static_cast<void*>(&result), words, sizeof(T));
    return result;
  }

  __device__ void post(const mailbox& contents) {
    for (int i = 0; i < parts; ++i) static_cast<volatile word_type*>(words)[i] = contents.words[i];
  }

  [[nodiscard]] __device__ mailbox look() const {
    mailbox seen;
    for (int i = 0; i < parts; ++i)
      seen.words[i] = static_cast<const volatile word_type*>(words)[i];
    return seen;
  }
};

// Numbers the blocks in the order in which they start. A block that waits only for lower numbers
// then cannot deadlock. The counter starts as all ones. Every thread of the block calls this, once.
__device__ inline std::size_t take_ticket(unsigned* counter) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(counter, 1U) + 1;
  __syncthreads();
  return ticket;
}

// Mailboxes followed by a ticket counter, in one array that one memset can reset.
template <class T>
struct post_office {
  mailbox<T>* boxes;
  unsigned* tickets;

  // `memory` has room for one more than `count`.
  post_office(const device_scope& scope, void* memory, std::size_t count)
      : boxes(static_cast<mailbox<T>*>(memory)),
        tickets(reinterpret_cast<unsigned*>(boxes + count)) {
    check(cudaMemsetAsync(memory, empty_mailbox_byte, (count + 1) * sizeof(T), scope.stream()),
          "clearing an array");
  }
};

}  // namespace spla::detail
#endif
