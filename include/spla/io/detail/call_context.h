// The context of a file call that is given none.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/views/operand.h>

namespace spla::detail {

// Nothing says which stream last used the operand, so all are waited for.
template <class Operand>
const context& context_after_all_work() {
  detail::wait_for_device(default_context(), typename input_t<Operand>::memory_space{});
  return default_context();
}

}  // namespace spla::detail
