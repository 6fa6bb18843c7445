// The context of a file call that is given none.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/views/operand.h>

namespace spla::detail {

template <class Operand>
const context& context_after_all_work() {
  return detail::after_all_streams(typename input_t<Operand>::memory_space{});
}

}  // namespace spla::detail
