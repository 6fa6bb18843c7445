// A parallel loop whose body may allocate and throw.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/platform.h>

#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace spla::detail {

struct no_scratch {};

inline bool has_several_threads() {
#if defined(_OPENMP)
  return omp_get_max_threads() > 1;
#else
  return false;
#endif
}

// Calls `work` once on each of some threads. Within a parallel region those are the idle ones.
template <class Work>
void on_threads([[maybe_unused]] std::size_t most, const Work& work) {
#if defined(_OPENMP)
  if (omp_in_parallel() != 0) {
    const std::size_t count = lesser(most, static_cast<std::size_t>(omp_get_num_threads()));
    SPLA_OMP(taskloop grainsize(1) shared(work))
    for (std::size_t k = 0; k < count; ++k) work();
    return;
  }
#endif
  SPLA_OMP(parallel)
  work();
}

// Calls work(task, scratch) for each task in [first, last), with one Scratch for each thread.
// Throws what the earliest failing task threw, so the error does not depend on the threads.
template <class Scratch = no_scratch, class Work>
void run_tasks(std::size_t first, std::size_t last, const Work& work,
               std::size_t least_for_threads = 4) {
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
        next = last;  // every earlier task has been taken
        const std::scoped_lock lock(mutex);
        if (task > failed_task) return;
        failed_task = task;
        failure = std::current_exception();
        return;
      }
    }
  };
  if (last - first < least_for_threads) {
    take_tasks();
  } else {
    detail::on_threads(last - first, take_tasks);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spla::detail
