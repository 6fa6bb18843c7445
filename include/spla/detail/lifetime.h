// How long what is made for a solve has to last.
#pragma once

#include <cstdint>

namespace spla::detail {

// Freeing device memory that outlasted its call waits for the whole device.
enum class lifetime : std::uint8_t { call, object };

}  // namespace spla::detail
