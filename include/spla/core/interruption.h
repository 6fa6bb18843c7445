// Lets the caller end long work early, as a program that answers Ctrl-C must.
#pragma once

namespace spla::detail {

// Null unless this thread's caller has set one. It throws to end the work.
inline void (*&interruption_check())() {
  thread_local void (*check)() = nullptr;
  return check;
}

// Long loops call this between their steps, at places where an exception does no harm.
inline void allow_interruption() {
  if (interruption_check() != nullptr) interruption_check()();
}

}  // namespace spla::detail
