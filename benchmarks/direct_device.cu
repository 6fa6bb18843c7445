// The sparse factors on the GPU. Every solution is checked.
#include <iostream>

#include "device_timer.h"
#include "direct_systems.h"

int main(int argc, char** argv) try {
  CLI::App app("Times sparse Cholesky, L D L^T and LU.");
  bench::system_choices choices{bench::large_systems()};
  choices.add_to(app);
  CLI11_PARSE(app, argc, argv);
  std::printf("%s\n", bench::device_and_runtime().c_str());
  choices.for_each([&](const bench::direct_problem& problem) {
    bench::time_cheapest_factor<spla::device_memory>(problem, choices.order(), 2);
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
