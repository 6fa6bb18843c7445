// Lets one algorithm serve a matrix in one process and a matrix that is spread over ranks.
//
// A rank's rows are CSR whose columns are first its own, and then its halo: the other ranks'
// columns that it uses. The algorithm asks `halo_of(A)` for whatever involves the other ranks.
// distributed/detail/column_halo.h has the collective form of each member.
#pragma once

#include <spla/formats/owned_csr.h>

#include <cstddef>
#include <string_view>

namespace spla::detail {

struct same_number {
  SPLA_HOST_DEVICE std::size_t operator()(std::size_t column) const { return column; }
};

struct no_halo {
  static constexpr bool is_spread = false;

  template <class Index, class T, class Space>
  using view = const_csr_view<Index, T, Space>;
  template <class Index, class T, class Space>
  using csr = owned_csr<Index, T, Space>;
  // Holds a number in the whole matrix, where Own holds one within a rank.
  template <class Own>
  using number = Own;

  // The columns of other ranks.
  [[nodiscard]] static std::size_t size() { return 0; }

  // The number, in the whole matrix, of this rank's first row.
  [[nodiscard]] static std::size_t first_row() { return 0; }

  [[nodiscard]] static bool is_on_one_rank() { return true; }

  // A function that gives each column its number in the whole matrix.
  [[nodiscard]] static same_number numbering(const context& /*ctx*/) { return {}; }

  // Over the ranks; `total` adds with T's own `+`.
  template <class T>
  [[nodiscard]] static T total(T own) {
    return own;
  }
  [[nodiscard]] static double greatest(double own) { return own; }
  [[nodiscard]] static bool any(bool holds) { return holds; }

  // The same in place, for elements that are made of doubles.
  template <class View>
  static void add_up(const context& /*ctx*/, const View& /*sums*/) {}

  // Takes an element for each column, and writes those of the halo.
  template <class Buffer>
  static void fill(const context& /*ctx*/, const Buffer& /*elements*/) {}

  // Takes an element for each of the rank's own columns, and adds those of the halo.
  template <class Buffer>
  [[nodiscard]] static const Buffer& extend(const context& /*ctx*/, const Buffer& own) {
    return own;  // NOLINT(bugprone-return-const-ref-from-parameter): no caller gives a temporary
  }

  // Rows that have these columns.
  template <class Csr>
  [[nodiscard]] static Csr attach(Csr rows) {
    return rows;
  }

  // If the work throws on one rank, it throws on all.
  template <class Work>
  static void together(const Work& work) {
    work();
  }

  friend bool operator==(no_halo, no_halo) = default;
};

template <class Matrix>
auto halo_of([[maybe_unused]] const Matrix& A) {
  if constexpr (requires { A.halo; }) {
    return A.halo;
  } else {
    return no_halo{};
  }
}

// Call these unqualified.

// B with a row for each column of a matrix that has this halo, as their product needs.
template <class Csr>
const Csr& rows_for(no_halo /*halo*/, const context& /*ctx*/, std::string_view /*call*/,
                    const Csr& B) {
  return B;  // NOLINT(bugprone-return-const-ref-from-parameter): no caller gives a temporary
}

// A's own rows, and then its halo's rows without their entries in further columns.
template <class Csr>
const Csr& square_part(no_halo /*halo*/, const context& /*ctx*/, std::string_view /*call*/,
                       const Csr& A) {
  return A;  // NOLINT(bugprone-return-const-ref-from-parameter): no caller gives a temporary
}

// Takes the transpose of a rank's rows, and returns the rank's rows of the whole transpose.
template <class Csr>
Csr settle_transpose(no_halo /*halo*/, const context& /*ctx*/, std::string_view /*call*/,
                     Csr flipped) {
  return flipped;
}

}  // namespace spla::detail
