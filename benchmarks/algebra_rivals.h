// What a user of cuSPARSE or Thrust would write for a product, a transpose and an assembly. Each
// object's first call sizes its memory, so that later calls allocate nothing.
#pragma once

#include <spla/csr_matrix.h>
#include <spla/cusparse.h>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <array>
#include <cstdint>
#include <memory>

namespace bench {

using spla::detail::check;
using device_csr = spla::csr_matrix<int, double, spla::device_memory>;

template <class T>
using device_array = spla::array1d<T, spla::device_memory>;

class workspace {
 public:
  // `call(&bytes, memory)` only sets the size when it gets no memory.
  template <class Call>
  void run(const Call& call) {
    std::size_t bytes = 0;
    check(call(&bytes, nullptr), "a workspace query");
    check(call(&bytes, room(bytes)), "SpGEMM");
  }

  char* room(std::size_t bytes) {
    if (memory_.size() <= bytes) memory_ = {spla::default_context(), bytes + 1};
    return memory_.data();
  }

 private:
  spla::detail::buffer<char, spla::device_memory> memory_;
};

// C = A B by the default algorithm, or again with new values by the routines for that.
class cusparse_spgemm {
 public:
  device_csr C;

  cusparse_spgemm(device_csr& A, device_csr& B)
      : C(A.num_rows, B.num_cols, 0),
        a_(spla::cusparse::make_descriptor(A)),
        b_(spla::cusparse::make_descriptor(B)) {}

  void multiply() {
    start();
    spaces_[0].run([&](std::size_t* bytes, void* memory) {
      return scaled(cusparseSpGEMM_workEstimation, bytes, memory);
    });
    spaces_[1].run([&](std::size_t* bytes, void* memory) {
      return scaled(cusparseSpGEMM_compute, bytes, memory);
    });
    size_result();
    check(scaled(cusparseSpGEMM_copy), "SpGEMM");
  }

  void prepare_repeats() {
    spaces_ = {};
    start();
    spaces_[0].run([&](std::size_t* bytes, void* memory) {
      return plain(cusparseSpGEMMreuse_workEstimation, bytes, memory);
    });
    std::size_t bytes[3] = {};
    check(plain(cusparseSpGEMMreuse_nnz, bytes, nullptr, bytes + 1, nullptr, bytes + 2, nullptr),
          "a workspace query");
    check(plain(cusparseSpGEMMreuse_nnz, bytes, spaces_[1].room(bytes[0]), bytes + 1,
                spaces_[2].room(bytes[1]), bytes + 2, spaces_[3].room(bytes[2])),
          "SpGEMM");
    size_result();
    spaces_[4].run([&](std::size_t* size, void* memory) {
      return plain(cusparseSpGEMMreuse_copy, size, memory);
    });
  }

  void repeat() { check(scaled(cusparseSpGEMMreuse_compute), "a repeated product"); }

 private:
  static constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;

  template <class Routine, class... Rest>
  cusparseStatus_t scaled(Routine routine, Rest... rest) {
    const double one = 1;
    const double zero = 0;
    return routine(spla::cusparse::handle(), as_is, as_is, &one, a_.get(), b_.get(), &zero,
                   c_.get(), CUDA_R_64F, CUSPARSE_SPGEMM_DEFAULT, state_.get(), rest...);
  }

  template <class Routine, class... Rest>
  cusparseStatus_t plain(Routine routine, Rest... rest) {
    return routine(spla::cusparse::handle(), as_is, as_is, a_.get(), b_.get(), c_.get(),
                   CUSPARSE_SPGEMM_DEFAULT, state_.get(), rest...);
  }

  void start() {
    auto empty =
        spla::make_csr_matrix_view(C.num_rows, C.num_cols, 0, C.row_offsets,
                                   C.column_indices.subarray(0, 0), C.values.subarray(0, 0));
    c_ = spla::cusparse::make_descriptor(empty);
    cusparseSpGEMMDescr_t raw = nullptr;
    check(cusparseSpGEMM_createDescr(&raw), "SpGEMM");
    state_.reset(raw, cusparseSpGEMM_destroyDescr);
  }

  void size_result() {
    std::int64_t sizes[3] = {};
    check(cusparseSpMatGetSize(c_.get(), sizes, sizes + 1, sizes + 2), "SpGEMM");
    const auto entries = static_cast<std::size_t>(sizes[2]);
    if (C.num_entries != entries) C.resize(C.num_rows, C.num_cols, entries);
    check(cusparseCsrSetPointers(c_.get(), C.row_offsets.raw_data(), C.column_indices.raw_data(),
                                 C.values.raw_data()),
          "SpGEMM");
  }

  spla::cusparse::descriptor<cusparseSpMatDescr_t> a_;
  spla::cusparse::descriptor<cusparseSpMatDescr_t> b_;
  spla::cusparse::descriptor<cusparseSpMatDescr_t> c_;
  std::shared_ptr<cusparseSpGEMMDescr> state_;
  std::array<workspace, 5> spaces_;
};

class cusparse_transpose {
 public:
  device_csr At;

  explicit cusparse_transpose(const device_csr& A)
      : At(A.num_cols, A.num_rows, A.num_entries), A_(&A) {
    call(cusparseCsr2cscEx2_bufferSize, &bytes_);
  }

  void operator()() { call(cusparseCsr2cscEx2, space_.room(bytes_)); }

 private:
  template <class Routine, class Last>
  void call(Routine routine, Last* last) {
    check(routine(spla::cusparse::handle(), static_cast<int>(A_->num_rows),
                  static_cast<int>(A_->num_cols), static_cast<int>(A_->num_entries),
                  A_->values.raw_data(), A_->row_offsets.raw_data(), A_->column_indices.raw_data(),
                  At.values.raw_data(), At.row_offsets.raw_data(), At.column_indices.raw_data(),
                  CUDA_R_64F, CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO,
                  CUSPARSE_CSR2CSC_ALG1, last),
          "a transpose");
  }

  const device_csr* A_;
  std::size_t bytes_ = 0;
  workspace space_;
};

struct packed_place {
  __host__ __device__ std::uint64_t operator()(int row, int column = 0) const {
    return static_cast<std::uint64_t>(row) << 32U | static_cast<std::uint32_t>(column);
  }
};

struct column_of {
  __host__ __device__ int operator()(std::uint64_t key) const { return static_cast<int>(key); }
};

// One 64-bit key for each triplet, a radix sort, and a sum for each key.
class thrust_assembly {
 public:
  device_csr A;

  thrust_assembly(std::size_t size, std::size_t triplets)
      : A(size, size, 0),
        keys_(triplets),
        unique_keys_(triplets),
        sorted_(triplets),
        sums_(triplets) {}

  void operator()(const device_array<int>& rows, const device_array<int>& columns,
                  const device_array<double>& values) {
    const auto policy = thrust::cuda::par_nosync(temporary_);
    const std::size_t count = values.size();
    std::uint64_t* const keys = keys_.raw_data();
    std::uint64_t* const unique = unique_keys_.raw_data();
    thrust::transform(policy, rows.raw_data(), rows.raw_data() + count, columns.raw_data(), keys,
                      packed_place{});
    spla::copy(values, sorted_);
    thrust::stable_sort_by_key(policy, keys, keys + count, sorted_.raw_data());
    const auto entries =
        static_cast<std::size_t>(thrust::reduce_by_key(policy, keys, keys + count,
                                                       sorted_.raw_data(), unique, sums_.raw_data())
                                     .first -
                                 unique);
    if (A.num_entries != entries) A.resize(A.num_rows, A.num_cols, entries);
    const auto row_keys =
        thrust::make_transform_iterator(thrust::counting_iterator<int>(0), packed_place{});
    thrust::lower_bound(policy, unique, unique + entries, row_keys,
                        row_keys + static_cast<int>(A.num_rows + 1), A.row_offsets.raw_data());
    thrust::transform(policy, unique, unique + entries, A.column_indices.raw_data(), column_of{});
    spla::copy(sums_.subarray(0, entries), A.values);
  }

 private:
  // Each of these algorithms asks for one block, and frees it before the next.
  struct reusing_allocator {
    using value_type = char;

    workspace space;

    char* allocate(std::ptrdiff_t bytes) { return space.room(static_cast<std::size_t>(bytes)); }
    static void deallocate(char* /*block*/, std::size_t /*bytes*/) {}
  };

  reusing_allocator temporary_;
  device_array<std::uint64_t> keys_;
  device_array<std::uint64_t> unique_keys_;
  device_array<double> sorted_;
  device_array<double> sums_;
};

}  // namespace bench
