// CALL picks one of BLAS's calls that must not compile without its triangle.
#include <spla/array2d.h>
#include <spla/blas/matrix.h>

#include <cstdint>

#if defined(CALL)
enum class call : std::uint8_t {
  symv,
  symm,
  syr,
  syrk,
  syr2k,
  trmv,
  trmm,
  trmm_in_place,
  trsv,
  trsm
};

template <call Which, class Matrix, class Vector>
void make(Matrix& A, Vector& x) {
  namespace blas = spla::blas;
  if constexpr (Which == call::symv) blas::symv(A, x, x);
  if constexpr (Which == call::symm) blas::symm(A, A, A, 2, 1);
  if constexpr (Which == call::syr) blas::syr(x, A, 2);
  if constexpr (Which == call::syrk) blas::syrk(A, A);
  if constexpr (Which == call::syr2k) blas::syr2k(spla::context(), A, A, A);
  if constexpr (Which == call::trmv) blas::trmv(A, x);
  if constexpr (Which == call::trmm) blas::trmm(A, A, A);
  if constexpr (Which == call::trmm_in_place) blas::trmm(A, A, 2.0);
  if constexpr (Which == call::trsv) blas::trsv(A, x);
  if constexpr (Which == call::trsm) blas::trsm(A, A);
}

template void make<call::CALL>(spla::array2d<double, spla::host_memory>&,
                               spla::array1d<double, spla::host_memory>&);
#endif
