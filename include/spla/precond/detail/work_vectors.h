// Vectors that a method keeps for its own calls, so that they do not allocate.
#pragma once

#include <spla/array1d.h>
#include <spla/core/exclusive_use.h>

#include <cstddef>

namespace spla::detail {

template <class T, class Space>
class work_vectors {
 public:
  work_vectors() = default;

  // Room for so many elements in double precision, since a float method may get double vectors.
  work_vectors(const context& ctx, std::size_t elements) : home_(&context_access::state(ctx)) {
    const std::size_t bytes = checked_product("array1d", elements, sizeof(common_t<T, double>));
    array_access::adopt(bytes_, buffer<unsigned char, Space>(ctx, bytes));
  }

  // Calls work(address). Other contexts may be running the same method at the same time, so they
  // use their own memory.
  template <class Element, class Work>
  void lend(const context& ctx, std::size_t elements, const Work& work) const {
    if (&context_access::state(ctx) == home_ && elements * sizeof(Element) <= bytes_.size()) {
      const auto turn = in_use_.turn(ctx);
      work(reinterpret_cast<Element*>(bytes_.raw_data()));
    } else {
      const buffer<Element, Space> own(ctx, elements);
      work(own.data());
    }
  }

 private:
  mutable array1d<unsigned char, Space> bytes_;
  const context_state* home_ = nullptr;  // only compared
  exclusive_use<host_memory> in_use_;    // host work ignores a context, so threads may share one
};

}  // namespace spla::detail
