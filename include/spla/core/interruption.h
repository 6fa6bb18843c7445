// Lets the caller end long work early, as a program that answers Ctrl-C must.
#pragma once

#include <utility>

namespace spla {
namespace detail {

// Visible, so that a shared library and its caller have the same one.
[[gnu::visibility("default")]] inline void (*&interruption_check())() {
  thread_local void (*check)() = nullptr;
  return check;
}

// Long loops call this between their steps, at places where an exception does no harm.
inline void allow_interruption() {
  if (interruption_check() != nullptr) interruption_check()();
}

}  // namespace detail

/// While this lives, the thread's solves, orderings, factorizations, multigrid set-ups and
/// eigensolvers often call `check`, which must be quick. If that throws, the call ends with its
/// exception, as it would with any other. The exception must not derive from `spla::exception`,
/// which `spla::solve` takes for the failure of one method. Nothing here waits or throws.
class interruption_scope {
 public:
  explicit interruption_scope(void (*check)())
      : outer_(std::exchange(detail::interruption_check(), check)) {}
  interruption_scope(const interruption_scope&) = delete;
  interruption_scope& operator=(const interruption_scope&) = delete;
  ~interruption_scope() { detail::interruption_check() = outer_; }

 private:
  void (*outer_)();
};

}  // namespace spla
