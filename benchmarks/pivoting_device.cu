// direct::lu and direct::ldlt on the GPU. Every solution is checked.
#include <iostream>

#include "device_timer.h"
#include "pivoting_problems.h"

int main(int argc, char** argv) try {
  CLI::App app("Times sparse LU and L D L^T.");
  bench::pivoting_choices choices;
  choices.add_to(app);
  CLI11_PARSE(app, argc, argv);
  std::printf("%s\n", bench::device_and_runtime().c_str());
  choices.for_each([&](const bench::direct_problem& problem, bool is_symmetric) {
    bench::time_spla<spla::device_memory>(problem, is_symmetric, choices.order());
    std::cout.flush();
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
