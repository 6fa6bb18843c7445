// Each macro turns on one spelling that means one thing in CUSP and could mean another here.
#if defined(GRID3D)
#include <spla/gallery/grid.h>

void make(spla::coo_matrix<int, float, spla::host_memory>& A) { spla::gallery::grid3d(A, 3, 3, 3); }
#elif defined(POLYNOMIAL)
#include <spla/relaxation/polynomial.h>

auto make(const spla::coo_matrix<int, float, spla::host_memory>& A,
          const spla::array1d<float, spla::host_memory>& coefficients) {
  return spla::relaxation::polynomial<float, spla::host_memory>(A, coefficients);
}
#elif defined(VIEW_SWAP)
#include <spla/array1d.h>

void exchange(spla::array1d_view<float*> a, spla::array1d_view<float*> b) { a.swap(b); }
#elif defined(REAL_NORM)
#include <spla/functional.h>

float measure(float x) { return spla::norm_functor<float>()(x); }
#endif
