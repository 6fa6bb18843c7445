// A parallel loop whose body may allocate and throw.
#pragma once

#include <spla/core/platform.h>

#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>

namespace spla::detail {

struct no_scratch {};

// Calls work(task, scratch) for each task in [first, last), with one Scratch for each thread.
// Throws what the earliest failing task threw, so the error does not depend on the threads.
template <class Scratch = no_scratch, class Work>
void run_tasks(std::size_t first, std::size_t last, const Work& work) {
  std::atomic<std::size_t> next = first;
  std::mutex mutex;
  std::size_t failed_task = last;
  std::exception_ptr failure;
  const auto take_tasks = [&] {
    Scratch scratch;
    for (std::size_t task = next++; task < last; task = next++) {
      try {
        work(task, scratch);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (task > failed_task) return;
        failed_task = task;
        failure = std::current_exception();
        return;
      }
    }
  };
  SPLA_OMP(parallel if (last - first >= 4))
  take_tasks();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spla::detail
