// The solvers for the device.
#include <spla/system.h>

#include "attempt_in_space.h"

namespace spla_solve {

std::string gpu_name() {
  const auto gpus = spla::devices();
  return gpus.empty() ? "" : gpus.front().name;
}

template <class T>
outcome attempt_on_device(const problem<T>& system, method_pair methods,
                          const solve_settings& settings, std::vector<T>& x) {
  return attempt_in<spla::device_memory>(system, methods, settings, x);
}

template outcome attempt_on_device(const problem<double>&, method_pair, const solve_settings&,
                                   std::vector<double>&);
template outcome attempt_on_device(const problem<complex>&, method_pair, const solve_settings&,
                                   std::vector<complex>&);

template <class T>
chosen_outcome solve_on_device(const problem<T>& system, const solve_settings& settings,
                               std::vector<T>& x) {
  return solve_in<spla::device_memory>(system, settings, x);
}

template chosen_outcome solve_on_device(const problem<double>&, const solve_settings&,
                                        std::vector<double>&);
template chosen_outcome solve_on_device(const problem<complex>&, const solve_settings&,
                                        std::vector<complex>&);

}  // namespace spla_solve
