#include <spla/distributed/partition.h>

namespace {

bool is_refused() try {
  const spla::distributed::partition runs(MPI_COMM_WORLD, 1);
  return false;
} catch (const spla::invalid_input_exception&) {
  return true;
}

}  // namespace

int main() try {
  if (!is_refused()) return 1;
  MPI_Init(nullptr, nullptr);
  const spla::distributed::partition runs(MPI_COMM_WORLD, 3);
  MPI_Finalize();
  return runs.size() == 3 && is_refused() ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
