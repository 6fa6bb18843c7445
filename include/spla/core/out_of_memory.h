// Tells running out of memory from other failures.
#pragma once

#include <spla/core/exception.h>

#include <new>

namespace spla::detail {

// Runs the work and returns true, or returns false if that runs out of memory.
template <class Work>
bool fits_in_memory(const Work& work) {
  constexpr int cuda_out_of_memory = 2;
  try {
    work();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  } catch (const cuda_exception& error) {
    if (error.library() == "CUDA" && error.status() == cuda_out_of_memory) return false;
    throw;
  } catch (const runtime_exception&) {
    return false;
  }
}

}  // namespace spla::detail
