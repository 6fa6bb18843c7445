// The solver for ranks on GPUs.
#include "spread_in_space.h"

namespace spla_solve {

std::unique_ptr<spread_problem> spread_on_device(const problem_files& files) {
  spla::distributed::select_device(MPI_COMM_WORLD);
  return spread_in<spla::device_memory>(files);
}

}  // namespace spla_solve
