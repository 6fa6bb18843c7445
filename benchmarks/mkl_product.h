// Intel MKL's inspector-executor product, told to expect many calls.
#pragma once

#if defined(BENCH_WITH_MKL)
#include <mkl_service.h>
#include <mkl_spblas.h>

#include <bit>
#include <complex>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>

namespace bench {

// It refers to A, which must have 32-bit indices.
template <class T>
class mkl_product {
 public:
  // If told that A is symmetric, MKL may read one triangle.
  template <class Matrix>
  mkl_product(const Matrix& A, bool is_symmetric)
      : kind_{is_symmetric ? SPARSE_MATRIX_TYPE_SYMMETRIC : SPARSE_MATRIX_TYPE_GENERAL,
              SPARSE_FILL_MODE_UPPER, SPARSE_DIAG_NON_UNIT} {
    mkl_set_threading_layer(MKL_THREADING_GNU);  // so that both sides share one pool of threads
    // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): MKL only reads them
    int* const offsets = const_cast<int*>(A.row_offsets.data());
    int* const columns = const_cast<int*>(A.column_indices.data());
    auto* const values = reinterpret_cast<native*>(const_cast<T*>(A.values.data()));
    // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
    sparse_matrix_t raw = nullptr;
    check(for_type(mkl_sparse_s_create_csr, mkl_sparse_d_create_csr, mkl_sparse_c_create_csr,
                   mkl_sparse_z_create_csr)(
        &raw, SPARSE_INDEX_BASE_ZERO, static_cast<int>(A.num_rows), static_cast<int>(A.num_cols),
        offsets, offsets + 1, columns, values));
    handle_.reset(raw);
    check(mkl_sparse_set_mv_hint(raw, SPARSE_OPERATION_NON_TRANSPOSE, kind_, 1'000'000));
    check(mkl_sparse_set_memory_hint(raw, SPARSE_MEMORY_AGGRESSIVE));
    check(mkl_sparse_optimize(raw));
  }

  void operator()(const T* x, T* y) const {
    check(for_type(mkl_sparse_s_mv, mkl_sparse_d_mv, mkl_sparse_c_mv, mkl_sparse_z_mv)(
        SPARSE_OPERATION_NON_TRANSPOSE, std::bit_cast<native>(T(1)), handle_.get(), kind_,
        reinterpret_cast<const native*>(x), native{}, reinterpret_cast<native*>(y)));
  }

 private:
  static constexpr std::size_t place = (std::is_floating_point_v<T> ? 0 : 2) +
                                       (std::is_same_v<decltype(std::abs(T())), double> ? 1 : 0);
  using native =
      std::tuple_element_t<place, std::tuple<float, double, MKL_Complex8, MKL_Complex16>>;

  static auto for_type(auto... functions) { return std::get<place>(std::tuple(functions...)); }

  static void check(sparse_status_t status) {
    if (status != SPARSE_STATUS_SUCCESS)
      throw std::runtime_error("MKL failed with status " + std::to_string(status));
  }

  matrix_descr kind_;
  std::unique_ptr<sparse_matrix, decltype(&mkl_sparse_destroy)> handle_{nullptr,
                                                                        mkl_sparse_destroy};
};

}  // namespace bench
#endif
