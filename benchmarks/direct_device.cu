// The sparse factors on the GPU. Every solution is checked.
#include <iostream>

#include "batch_timing.h"
#include "device_timer.h"
#include "direct_systems.h"

int main(int argc, char** argv) try {
  CLI::App app("Times sparse Cholesky, L D L^T and LU.");
  bench::system_choices choices{bench::large_systems()};
  choices.add_to(app);
  std::size_t members = 0;
  std::size_t looped = 500;
  app.add_option("--batch", members, "Time a batch of so many members for each system instead")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--looped", looped, "The members that the batch's rival is timed on")
      ->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  std::printf("%s\n", bench::device_and_runtime().c_str());
  choices.for_each([&](const bench::direct_problem& problem) {
    if (members != 0) {
      bench::time_batch<spla::device_memory>(problem, members, std::min(looped, members));
    } else {
      bench::time_cheapest_factor<spla::device_memory>(problem, choices.order(), 2);
    }
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
