// A system to solve, on the host.
#pragma once

#include <spla/complex.h>
#include <spla/csr_matrix.h>

#include <stdexcept>
#include <vector>

namespace spla_solve {

using complex = spla::complex<double>;

template <class T>
using host_matrix = spla::csr_matrix<int, T, spla::host_memory>;

// A is sorted and has no duplicates, and every value is finite.
template <class T>
struct problem {
  host_matrix<T> A;
  std::vector<T> b;
};

// A fault in the user's files or options.
class bad_input : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace spla_solve
