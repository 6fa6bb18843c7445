// What the fuzzers ask of every reader: it throws `io_exception` and changes nothing, or it gives a
// sound matrix that is the same when written and read again.
#pragma once

#include <spla/array2d.h>
#include <spla/coo_matrix.h>
#include <spla/csr_matrix.h>
#include <spla/verify.h>

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>

namespace fuzz {

using spla::host_memory;

// Nothing catches this, so the fuzzer keeps the input.
inline void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

// `read` and `write` take a matrix and a stream. Returns whether the bytes were accepted.
template <class Matrix, class Read, class Write>
bool check(const std::string& bytes, Matrix& matrix, const Read& read, const Write& write) {
  const auto written = [&](const Matrix& from) {
    std::ostringstream stream;
    write(from, stream);
    return stream.str();
  };
  matrix = spla::array2d<int, host_memory>{{1, 2}, {3, 4}};
  const std::string before = written(matrix);
  try {
    std::istringstream stream(bytes);
    read(matrix, stream);
  } catch (const spla::io_exception&) {
    require(written(matrix) == before, "a failed read changed the matrix");
    return false;
  }
  spla::assert_is_valid_matrix(matrix);
  const std::string after = written(matrix);
  std::istringstream stream(after);
  Matrix again;
  read(again, stream);
  require(written(again) == after, "the matrix changed on its way through a file");
  return true;
}

// A sound file may have a vast shape and no entries, which only COO holds for nothing. So the other
// formats see a file only if COO found it small.
template <class Wide, class Narrow, class Read, class Write>
void check_formats(const std::string& bytes, const Read& read, const Write& write) {
  spla::coo_matrix<std::int64_t, Wide, host_memory> wide;
  spla::coo_matrix<int, std::int16_t, host_memory> integers;
  check(bytes, integers, read, write);
  if (!check(bytes, wide, read, write)) return;
  const bool is_small = std::max(wide.num_rows, wide.num_cols) <= 100;
  spla::csr_matrix<int, Narrow, host_memory> csr;
  spla::array2d<Narrow, host_memory> dense;
  if (is_small) check(bytes, csr, read, write);
  if (is_small || wide.num_rows == 0 || wide.num_cols == 0) check(bytes, dense, read, write);
}

}  // namespace fuzz
