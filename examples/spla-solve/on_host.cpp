// The solvers for the host.
#include "attempt_in_space.h"

namespace spla_solve {

template <class T>
outcome attempt_on_host(const problem<T>& system, method_pair methods,
                        const solve_settings& settings, std::vector<T>& x) {
  return attempt_in<spla::host_memory>(system, methods, settings, x);
}

template outcome attempt_on_host(const problem<double>&, method_pair, const solve_settings&,
                                 std::vector<double>&);
template outcome attempt_on_host(const problem<complex>&, method_pair, const solve_settings&,
                                 std::vector<complex>&);

template <class T>
chosen_outcome solve_on_host(const problem<T>& system, const solve_settings& settings,
                             std::vector<T>& x) {
  return solve_in<spla::host_memory>(system, settings, x);
}

template chosen_outcome solve_on_host(const problem<double>&, const solve_settings&,
                                      std::vector<double>&);
template chosen_outcome solve_on_host(const problem<complex>&, const solve_settings&,
                                      std::vector<complex>&);

}  // namespace spla_solve
