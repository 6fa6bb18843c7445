// Reads a problem from files.
#pragma once

#include <spla/io/binary.h>
#include <spla/io/matrix_market.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "problem.h"

namespace spla_solve {

// A file whose first bytes, not its name, say what it holds. Throws `spla::io_exception`.
class input_file {
 public:
  explicit input_file(const std::string& path) : path_(path) {
    if (std::error_code ignored; std::filesystem::is_other(path, ignored)) {
      throw bad_input(path + " is a pipe or a device, but it has to be read more than once");
    }
    std::string start(5, ' ');
    spla::detail::file_source("input", path).read(start.data(), start.size());
    is_binary_ = start.ends_with("SPLA");
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] bool is_binary() const { return is_binary_; }

  [[nodiscard]] bool is_complex() const {
    namespace io = spla::io;
    if (is_binary_) return io::read_binary_header_file(path_).field == io::binary_field::complex;
    return io::read_matrix_market_header_file(path_).field == io::matrix_market_field::complex;
  }

  template <class Container>
  void read_into(Container& container) const {
    if (is_binary_) {
      spla::io::read_binary_file(container, path_);
    } else {
      spla::io::read_matrix_market_file(container, path_);
    }
  }

 private:
  std::string path_;
  bool is_binary_ = false;
};

// The size if there is none.
template <class Values>
std::size_t first_not_finite(const Values& values) {
  const auto is_finite = [](auto value) {
    return std::isfinite(spla::real(value)) && std::isfinite(spla::imag(value));
  };
  return std::find_if_not(values.begin(), values.end(), is_finite) - values.begin();
}

template <class T>
host_matrix<T> read_matrix(const input_file& file) {
  host_matrix<T> A;
  file.read_into(A);
  if (const auto k = first_not_finite(A.values); k != A.num_entries) {
    const auto row =
        std::upper_bound(A.row_offsets.begin(), A.row_offsets.end(), static_cast<int>(k));
    throw bad_input(file.path() + ": the entry in row " +
                    std::to_string(row - A.row_offsets.begin()) + ", column " +
                    std::to_string(A.column_indices[k] + 1) + " is not finite");
  }
  return A;
}

template <class T>
std::vector<T> read_right_side(const input_file& file, std::size_t rows) {
  std::vector<T> b;
  file.read_into(b);
  if (b.size() != rows) {
    throw bad_input(file.path() + " has " + std::to_string(b.size()) +
                    " elements but the matrix has " + std::to_string(rows) + " rows");
  }
  if (const auto k = first_not_finite(b); k != rows) {
    throw bad_input(file.path() + ": element " + std::to_string(k + 1) + " is not finite");
  }
  return b;
}

}  // namespace spla_solve
