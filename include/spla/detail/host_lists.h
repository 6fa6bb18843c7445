// Moves the short lists on which the host decides to and from a memory space. Both wait.
#pragma once

#include <spla/detail/copy_elements.h>

#include <vector>

namespace spla::detail {

template <class Space, class T>
buffer<T, Space> upload(const context& ctx, const std::vector<T>& list) {
  return detail::clone_as<T, Space>(ctx, "copy", list);
}

template <class T, class Space>
std::vector<T> download(const context& ctx, const buffer<T, Space>& storage) {
  std::vector<T> list(storage.size());
  detail::copy_elements(ctx, "copy", input_of("copy", whole(storage)),
                        spla::make_array1d_view(list));
  return list;
}

}  // namespace spla::detail
