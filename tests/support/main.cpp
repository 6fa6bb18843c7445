// Runs a suite. A device suite with no GPU is skipped, or fails if SPLA_REQUIRE_GPU is set.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <spla/system.h>

#include <cstdlib>
#include <iostream>

#if defined(__clang__) && defined(__SANITIZE_ADDRESS__)
// LLVM's OpenMP runtime keeps a block for each thread that has called it.
extern "C" const char* __lsan_default_suppressions() { return "leak:libomp.so"; }
#endif

int main(int argc, char** argv) {
#if defined(SPLA_TEST_ON_DEVICE)
  if (spla::devices().empty()) {
    constexpr int skipped = 77;
    std::cout << "There is no usable GPU, so no device test ran.\n";
    return std::getenv("SPLA_REQUIRE_GPU") != nullptr ? EXIT_FAILURE : skipped;
  }
#endif
  return doctest::Context(argc, argv).run();
}
