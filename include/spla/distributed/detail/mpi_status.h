// MPI's state and status codes as exceptions.
#pragma once

#include <mpi.h>
#include <spla/core/exception.h>

#include <array>
#include <string_view>

namespace spla::detail {

inline void check_mpi(int status, std::string_view action) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw runtime_exception(join("spla: ", action, " failed: ", text.data()));
}

inline bool is_mpi_finalized() noexcept {
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  return is_finalized != 0;
}

inline void require_mpi_running(std::string_view call) {
  int is_initialized = 0;
  MPI_Initialized(&is_initialized);
  if (is_initialized == 0) fail(call, "MPI_Init has not been called");
  if (is_mpi_finalized()) fail(call, "MPI_Finalize has been called");
}

}  // namespace spla::detail
