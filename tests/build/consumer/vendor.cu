// Uses what spla::cusparse promises under nvcc. It needs no GPU.
#include <cusparse.h>
#include <spla/system.h>

int main() {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  ++threads;

  int major = 0;
  cusparseGetProperty(MAJOR_VERSION, &major);
  return threads == 2 && major == CUSPARSE_VER_MAJOR && spla::runtime_version() != "none" ? 0 : 1;
}
