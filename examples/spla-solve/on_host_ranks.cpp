// The solver for ranks on the host.
#include "spread_in_space.h"

namespace spla_solve {

std::unique_ptr<spread_problem> spread_on_host(const problem_files& files) {
  return spread_in<spla::host_memory>(files);
}

}  // namespace spla_solve
