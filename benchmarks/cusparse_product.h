// y = A x by cuSPARSE, with its descriptors and workspace made beforehand.
#pragma once

#include <spla/array1d.h>
#include <spla/cusparse.h>

#include <utility>

namespace bench {

template <class T>
class cusparse_product {
  using vector = spla::array1d<T, spla::device_memory>;

 public:
  // The vectors must stay where they are.
  cusparse_product(spla::cusparse::descriptor<cusparseConstSpMatDescr_t> matrix, const vector& x,
                   vector& y, cusparseSpMVAlg_t algorithm)
      : matrix_(std::move(matrix)),
        x_(spla::cusparse::make_descriptor(x)),
        y_(spla::cusparse::make_descriptor(y)),
        algorithm_(algorithm) {
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    workspace_.resize(bytes);
  }

  void preprocess() const { call(cusparseSpMV_preprocess, workspace_.raw_data()); }
  void operator()() const { call(cusparseSpMV, workspace_.raw_data()); }

 private:
  template <class Routine, class Last>
  void call(Routine routine, Last* last) const {
    const spla::detail::compute_t<T> one = 1;
    const spla::detail::compute_t<T> zero = 0;
    spla::detail::check(
        routine(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), x_.get(), &zero,
                y_.get(), spla::detail::vendor_type<T>(), algorithm_, last),
        "SpMV");
  }

  cusparseHandle_t handle_ = spla::cusparse::handle();
  spla::cusparse::descriptor<cusparseConstSpMatDescr_t> matrix_;
  spla::cusparse::descriptor<cusparseConstDnVecDescr_t> x_;
  spla::cusparse::descriptor<cusparseDnVecDescr_t> y_;
  cusparseSpMVAlg_t algorithm_;
  mutable spla::array1d<char, spla::device_memory> workspace_;
};

}  // namespace bench
