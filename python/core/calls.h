// Runs the library's calls without the GIL, and lets Ctrl-C end them.
#pragma once

#include <cxxabi.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <utility>
#include <variant>

#include "operands.h"

namespace spla_python {

// While the interpreter exits, Python ends a thread that asks for the GIL by unwinding it. That
// would abort the process here, so such a thread sleeps instead.
class without_gil {
 public:
  without_gil() = default;
  without_gil(const without_gil&) = delete;
  without_gil& operator=(const without_gil&) = delete;
  ~without_gil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (const abi::__forced_unwind&) {
      for (;;) ::pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

// Only the main thread gets signals. Taking the GIL may mean waiting for another thread, so most
// calls only read the clock.
inline void answer_signals() {
  using clock = std::chrono::steady_clock;
  thread_local clock::time_point next;
  if (clock::now() < next) return;
  next = clock::now() + std::chrono::milliseconds(100);
  if (::gettid() != ::getpid()) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

// Calls work(types) for the types of A.
template <class Work>
auto run(const matrix& A, const Work& work) {
  const without_gil released;
  const spla::interruption_scope scope(answer_signals);
  return std::visit(work, types_of(A));
}

// An object of a compiled class, which threads take turns with. No lock is ever awaited with the
// GIL, since the lock's holder may be waiting for the GIL in `answer_signals`.
template <template <class, class, class> class Class>
class shared {
 public:
  // Holds make(types).
  template <class Make>
  shared(const matrix& A, const Make& make)
      : held_(run(A, [&](auto own) { return std::make_unique<any<Class>>(make(own)); })) {}
  shared(const shared&) = delete;
  shared& operator=(const shared&) = delete;
  ~shared() {
    const without_gil released;
    held_.reset();
  }

  // Calls work(types, object).
  template <class Work>
  auto use(const Work& work) {
    const without_gil released;
    const std::scoped_lock turn(mutex_);
    const std::unique_ptr<any<Class>, put_back> taken(held_.release(), {&held_});
    if (!taken) throw spla::runtime_exception("a signal handler used an object that is at work");
    const spla::interruption_scope scope(answer_signals);
    return std::visit(
        [&]<class T, class Space, class Index>(Class<T, Space, Index>& object) {
          return work(types<T, Space, Index>(), object);
        },
        *taken);
  }

 private:
  struct put_back {
    std::unique_ptr<any<Class>>* place;

    void operator()(any<Class>* object) const { place->reset(object); }
  };

  std::recursive_mutex mutex_;
  std::unique_ptr<any<Class>> held_;  // null during a call
};

}  // namespace spla_python
