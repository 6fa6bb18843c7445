// What a caller may choose about a picture of a matrix.
#pragma once

#include <cstddef>
#include <string>

namespace spla::io {

/// How `spy` draws.
struct spy_options {
  /// Any UTF-8 text, shown as it is above the picture.
  std::string title = {};
  /// The most cells along a side, from 1 to 1024.
  std::size_t resolution = 256;
};

}  // namespace spla::io
