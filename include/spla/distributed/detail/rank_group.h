// spla's duplicate of a communicator, and the protocol that makes all ranks throw if one does.
//
// Work that may throw on one rank alone runs in `attempt`, which stores the exception. Each `agree`
// and `add_up` also counts the ranks that have stored one, and if there are any, throws on all.
// Every other message comes after an `agree`, so a rank that failed early rejoins the others there.
// A short `add_up` sends the same message as `agree`, and serves as one.
#pragma once

#include <mpi.h>
#include <spla/core/checked_size.h>
#include <spla/distributed/detail/fault_report.h>

#include <array>
#include <climits>
#include <cstddef>
#include <cstring>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace spla::detail {

inline void check_mpi(int status, std::string_view action) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw runtime_exception(join("spla: ", action, " failed: ", text.data()));
}

inline bool is_mpi_finalized() noexcept {
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  return is_finalized != 0;
}

inline void require_mpi_running(std::string_view call) {
  int is_initialized = 0;
  MPI_Initialized(&is_initialized);
  if (is_initialized == 0) fail(call, "MPI_Init has not been called");
  if (is_mpi_finalized()) fail(call, "MPI_Finalize has been called");
}

class rank_group {
 public:
  static constexpr std::size_t short_sum = 3;  // doubles

  // Lets a test run the paths for several ranks on one.
  bool acts_as_several = false;

  // What `nccl_for` has made.
  std::shared_ptr<void> nccl;

  // Collective.
  explicit rank_group(MPI_Comm given) {
    check_mpi(MPI_Comm_dup(given, &comm_), "duplicating the communicator");
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
  }

  rank_group(const rank_group&) = delete;
  rank_group& operator=(const rank_group&) = delete;
  ~rank_group() {
    nccl.reset();
    if (!is_mpi_finalized()) MPI_Comm_free(&comm_);
  }

  // The group is cached as an attribute of the caller's communicator. All objects on it share the
  // group, so ranks stay matched even if given different objects. Collective the first time.
  static std::shared_ptr<rank_group> of(std::string_view call, MPI_Comm comm) {
    using holder = std::shared_ptr<rank_group>;
    require_mpi_running(call);
    if (comm == MPI_COMM_NULL) fail(call, "the communicator is MPI_COMM_NULL");
    int flag = 0;
    check_mpi(MPI_Comm_test_inter(comm, &flag), "querying the communicator");
    if (flag != 0) fail(call, "the communicator is an inter-communicator");

    static const int key = [] {
      const auto release = [](MPI_Comm /*comm*/, int /*key*/, void* held, void* /*state*/) {
        delete static_cast<holder*>(held);
        return MPI_SUCCESS;
      };
      int made = MPI_KEYVAL_INVALID;
      check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &made, nullptr),
                "making an attribute");
      return made;
    }();
    void* held = nullptr;
    check_mpi(MPI_Comm_get_attr(comm, key, static_cast<void*>(&held), &flag),
              "reading an attribute");
    if (flag == 0) {
      held = new holder(std::make_shared<rank_group>(comm));
      check_mpi(MPI_Comm_set_attr(comm, key, held), "setting an attribute");
    }
    return *static_cast<holder*>(held);
  }

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_alone() const { return size_ == 1 && !acts_as_several; }

  template <class Work>
  void attempt(const Work& work) {
    const std::size_t before = joint_throws_;
    try {
      work();
    } catch (...) {
      if (joint_throws_ != before && std::current_exception() == thrown_by_all_) throw;
      if (!held_back_) held_back_ = std::current_exception();
    }
  }

  // The members below are collective.

  void agree() { add_up({}); }

  template <class Work>
  void together(const Work& work) {
    attempt(work);
    agree();
  }

  // Sums these doubles over the ranks, in place. MPI gives every rank the same result.
  void add_up(std::span<std::byte> doubles) {
    add_up_by(doubles, [&](double* terms, int count) {
      return MPI_Allreduce(MPI_IN_PLACE, terms, count, MPI_DOUBLE, MPI_SUM, comm_);
    });
  }

  // The same, and attempts meanwhile() as the terms travel; that may not add up anything itself.
  // This does not serve as an `agree`, since MPI does not match it with a blocking call.
  template <class Meanwhile>
  void add_up(std::span<std::byte> doubles, const Meanwhile& meanwhile) {
    add_up_by(doubles, [&](double* terms, int count) {
      MPI_Request request = MPI_REQUEST_NULL;
      const int status =
          MPI_Iallreduce(MPI_IN_PLACE, terms, count, MPI_DOUBLE, MPI_SUM, comm_, &request);
      attempt(meanwhile);
      const int waited = MPI_Wait(&request, MPI_STATUS_IGNORE);
      return status != MPI_SUCCESS ? status : waited;
    });
  }

  [[nodiscard]] bool any(bool holds_here) {
    double count = holds_here ? 1 : 0;
    add_up(std::as_writable_bytes(std::span(&count, 1)));
    return count != 0;
  }

  // Adds the ranks' values in rank order, with T's own `+`.
  template <class T>
  [[nodiscard]] T combine(T value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    const auto join_pair = [](void* earlier, void* later, int* /*one*/, MPI_Datatype* /*type*/) {
      T pair[2];
      std::memcpy(static_cast<void*>(&pair[0]), earlier, sizeof(T));
      std::memcpy(static_cast<void*>(&pair[1]), later, sizeof(T));
      const auto both = static_cast<T>(pair[0] + pair[1]);
      std::memcpy(later, &both, sizeof(T));
    };
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op operation = MPI_OP_NULL;
    check_mpi(MPI_Type_contiguous(sizeof(T), MPI_BYTE, &type), "making a datatype");
    check_mpi(MPI_Type_commit(&type), "making a datatype");
    check_mpi(MPI_Op_create(join_pair, 0, &operation), "making a reduction");
    const int status = MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, operation, comm_);
    MPI_Op_free(&operation);
    MPI_Type_free(&type);
    check_mpi(status, "adding over the ranks");
    return value;
  }

  template <class T>
  [[nodiscard]] T value_of_rank(int root, T value) const {
    check_mpi(MPI_Bcast(&value, sizeof(T), MPI_BYTE, root, comm_), "a broadcast");
    return value;
  }

  // One value of each rank.
  template <class T>
  [[nodiscard]] std::vector<T> values_of_all(T value) const {
    std::vector<T> all(size_);
    check_mpi(MPI_Allgather(&value, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, comm_),
              "gathering from the ranks");
    return all;
  }

  // Throws unless every rank gives the same. It must come after an `agree`.
  void require_same(std::string_view call, std::string_view name, std::size_t value) {
    const std::size_t first = value_of_rank(0, value);
    together([&] {
      if (value == first) return;
      fail(call, name, " must be the same on every rank, but is ", static_cast<long long>(first),
           " on rank 0 and ", static_cast<long long>(value));
    });
  }

 private:
  template <class Reduce>
  void add_up_by(std::span<std::byte> doubles, const Reduce& reduce) {
    terms_.assign(greater<std::size_t>(doubles.size() / sizeof(double), short_sum) + 1, 0);
    terms_[0] = held_back_ ? 1 : 0;
    if (!doubles.empty()) std::memcpy(&terms_[1], doubles.data(), doubles.size());
    check_mpi(reduce(terms_.data(), static_cast<int>(terms_.size())), "adding over the ranks");
    if (terms_[0] != 0) throw_first_fault();
    if (!doubles.empty()) std::memcpy(doubles.data(), &terms_[1], doubles.size());
  }

  [[noreturn]] void throw_first_fault() {
    const std::exception_ptr mine = std::exchange(held_back_, nullptr);
    int first = mine ? rank_ : INT_MAX;
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm_), "sharing an error");
    const fault_report own = mine ? fault_report(mine) : fault_report();
    const fault_report report = value_of_rank(first, own);
    const bool keeps_own = mine && (own.is_foreign() || size_ == 1);
    thrown_by_all_ = keeps_own ? mine : report.rebuild(join(" (on rank ", first, ")"));
    ++joint_throws_;
    std::rethrow_exception(thrown_by_all_);
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::exception_ptr held_back_;
  std::exception_ptr thrown_by_all_;  // an enclosing `attempt` lets it pass
  std::size_t joint_throws_ = 0;      // distinguishes that from one rank rethrowing an old one
  std::vector<double> terms_;
};

}  // namespace spla::detail
