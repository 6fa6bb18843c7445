// Classical multigrid, as the parts of a `hierarchy`.
#pragma once

#include <spla/precond/classical/detail/interpolation.h>
#include <spla/precond/classical/detail/restriction.h>
#include <spla/precond/classical/detail/split_smoother.h>
#include <spla/precond/classical/options.h>

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// Flags the diagonal, and the entries that are not tiny beside the others of their row.
template <class Index, class T>
struct mark_lasting_entries {
  static constexpr int tiny = 300;  // times smaller; at 100, a strong flow takes more steps

  csr_slots<Index, Index, T> A;
  bool* flags;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    real_t<T> most = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k)
      most = greater(most, A.column(k) != row ? spla::abs(A.values[k]) : real_t<T>());
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k)
      flags[k] = A.column(k) == row || tiny * spla::abs(A.values[k]) > most;
  }
};

template <class Index, class T>
struct add_up_row {
  csr_slots<Index, Index, T> A;
  T* sums;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    T sum{};
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) sum += A.values[k];
    sums[row] = sum;
  }
};

// Adds to the diagonal whatever a row lacks of its sum in the whole product R (A P).
template <class Index, class T>
struct restore_row_sum {
  csr_slots<Index, Index, T> R;
  const T* product_sums;
  csr_slots<Index, Index, T> coarse;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    T lacking{};
    for (std::size_t k = R.row_start(row); k < R.row_end(row); ++k)
      lacking += R.values[k] * product_sums[R.column(k)];
    const std::size_t first = coarse.row_start(row);
    for (std::size_t k = first; k < coarse.row_end(row); ++k) lacking -= values[k];
    values[find_column(coarse.columns, first, coarse.row_end(row), row).entry] += lacking;
  }
};

// What was decided for one level. `update_values` follows it, so all the patterns stay the same.
template <class Index, class Space>
struct level_splitting {
  splitting<Index, Space> split;
  kept_product<Index, Space> product;

  [[nodiscard]] std::size_t bytes() const { return bytes_of(split, product); }
  void detach() { split.detach(); }
};

template <class Index, class T, class Space>
class classical_parts {
  using view = const_csr_view<Index, T, Space>;
  using transfer = level_transfer<Index, T, Space>;

 public:
  using reader = ordered_csr<Index, T, Space>;
  using choice = level_splitting<Index, Space>;
  using smoother_type = split_smoother<T, Space>;
  static constexpr bool is_hermitian = false;

  classical_parts(const context& ctx, std::string_view call, std::vector<choice>& choices,
                  const precond::classical_options& options)
      : ctx_(&ctx), call_(call), options_(options), choices_(&choices) {}

  std::optional<transfer> coarsen(const view& A, const inspected_rows<T, Space>& rows,
                                  std::size_t number) {
    if (number + 1 == options_.max_levels) return {};
    choice chosen{{*ctx_, call_, A, rows, options_.strength_threshold}, {}};
    const std::size_t coarse_rows = chosen.split.coarse.size();
    if (coarse_rows == 0 || 10 * coarse_rows > 9 * A.num_rows) return {};
    transfer made;
    detail::interpolate(*ctx_, call_, A, rows, chosen.split, made.prolongator);
    detail::restrict_ideally(*ctx_, call_, A, rows, chosen.split, made.restrictor);
    auto product = detail::owned_product(*ctx_, call_, A, made.prolongator);
    made.coarse = thinned(detail::owned_product(*ctx_, call_, made.restrictor.view(), product));
    restore_row_sums(product.view(), made);
    chosen.product.offer(std::move(product));
    choices_->push_back(std::move(chosen));
    return made;
  }

  void refresh(const view& A, const inspected_rows<T, Space>& rows, std::size_t number,
               transfer& to) {
    choice& chosen = (*choices_)[number];
    detail::interpolate(*ctx_, call_, A, rows, chosen.split, to.prolongator);
    detail::restrict_ideally(*ctx_, call_, A, rows, chosen.split, to.restrictor);
    chosen.product.with_product(*ctx_, call_, A, to.prolongator, [&](const view& product) {
      to.coarse.values = detail::product_on(*ctx_, to.coarse, to.restrictor.view(), product);
      restore_row_sums(product, to);
    });
  }

  [[nodiscard]] smoother_type smoother(const view& A, inspected_rows<T, Space> rows,
                                       std::size_t number) const {
    return {*ctx_, A, std::move(rows.inverse_diagonal),
            number < choices_->size() ? (*choices_)[number].split.numbers.data() : nullptr};
  }

 private:
  // Without its tiny entries, which would otherwise multiply from level to level.
  [[nodiscard]] owned_csr<Index, T, Space> thinned(const owned_csr<Index, T, Space>& full) const {
    const buffer<bool, Space> flags(*ctx_, full.values.size());
    detail::for_each(*ctx_, Space{}, full.rows,
                     mark_lasting_entries<Index, T>{slots_of(full.view()), flags.data()});
    return detail::flagged_entries<Index>(*ctx_, call_, full.view(), flags);
  }

  void restore_row_sums(const view& product, transfer& to) const {
    const buffer<T, Space> sums(*ctx_, product.num_rows);
    detail::for_each(*ctx_, Space{}, sums.size(),
                     add_up_row<Index, T>{slots_of(product), sums.data()});
    detail::for_each(
        *ctx_, Space{}, to.coarse.rows,
        restore_row_sum<Index, T>{slots_of(to.restrictor.view()), sums.data(),
                                  slots_of(to.coarse.view()), to.coarse.values.data()});
  }

  const context* ctx_;
  std::string_view call_;
  precond::classical_options options_;
  std::vector<choice>* choices_;
};

}  // namespace spla::detail
