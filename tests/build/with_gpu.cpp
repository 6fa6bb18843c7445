// Runs a command that needs a GPU. With none it is skipped, or fails if SPLA_REQUIRE_GPU is set.
#include <spla/system.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("Usage: with_gpu <command>...\n", stderr);
    return EXIT_FAILURE;
  }
  if (spla::devices().empty()) {
    constexpr int skipped = 77;
    std::printf("There is no usable GPU, so %s did not run.\n", argv[1]);
    return std::getenv("SPLA_REQUIRE_GPU") != nullptr ? EXIT_FAILURE : skipped;
  }
  execvp(argv[1], argv + 1);
  std::perror(argv[1]);
  return EXIT_FAILURE;
}
