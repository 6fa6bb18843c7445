// The work on one member of a batch. All members take the same pivots, so a member's factor may be
// poor, and each of its results is checked against its own values.
#pragma once

#include <spla/dense/detail/singularity.h>
#include <spla/direct/symbolic/symmetric_graph.h>

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Place p of the factor has one row of A and one column. Row p of L and U lies in [starts[p],
// starts[p + 1]), with the reciprocal of the pivot at pivots[p].
struct batch_lists {
  const std::int64_t* starts;
  const std::int64_t* pivots;
  const node_id* places;  // of each element's column
  const node_id* row_of_place;
  const node_id* place_of_column;
};

// Each block has a column for each member.
template <class Index, class T>
struct batch_members {
  std::uint32_t size;
  const Index* offsets;
  const Index* columns;
  batch_lists lists;
  dense_block<const T> values;
  dense_block<T> factors;
  dense_block<real_t<T>> scales;  // powers of two by place: of the rows, and then of the columns
};

template <class Index, class T, class Team>
class member_factor {
  using real = real_t<T>;

 public:
  // `work` has an element for each place.
  SPLA_HOST_DEVICE member_factor(const Team& team, const batch_members<Index, T>& all, T* work)
      : team_(team),
        all_(all),
        lists_(all.lists),
        values_(all.values.data + team.task * all.values.pitch),
        factor_(all.factors.data + team.task * all.factors.pitch),
        row_scales_(all.scales.data + team.task * all.scales.pitch),
        column_scales_(row_scales_ + all.size),
        w_(work) {}

  // Brings the largest entry of each row, and then of each column, to about 1.
  SPLA_HOST_DEVICE void equilibrate() const {
    for_each_place([&](std::uint32_t p) {
      real largest = 0;
      for (Index k = first_entry(p); k < end_entry(p); ++k)
        largest = greater(largest, magnitude(values_[k]));
      row_scales_[p] = scale_for(largest);
      column_scales_[p] = 0;
    });
    for (std::uint32_t p = 0; p < all_.size; ++p) {
      share(first_entry(p), end_entry(p), [&](std::int64_t k) {
        real& largest = column_scales_[place_of(k)];
        largest = greater(largest, magnitude(values_[k]) * row_scales_[p]);
      });
    }
    for_each_place([&](std::uint32_t p) { column_scales_[p] = scale_for(column_scales_[p]); });
  }

  // A row at a time. A pivot that has cancelled is replaced, and refinement makes up for that.
  SPLA_HOST_DEVICE void eliminate() const {
    for (std::uint32_t p = 0; p < all_.size; ++p) {
      const std::int64_t pivot = lists_.pivots[p];
      share(lists_.starts[p], lists_.starts[p + 1],
            [&](std::int64_t k) { w_[lists_.places[k]] = T(); });
      share(first_entry(p), end_entry(p), [&](std::int64_t k) {
        w_[place_of(k)] = values_[k] * row_scales_[p] * column_scales_[place_of(k)];
      });
      for (std::int64_t k = lists_.starts[p]; k < pivot; ++k) {
        const node_id q = lists_.places[k];
        const T multiplier = w_[q] * factor_[lists_.pivots[q]];
        if (team_.member == 0) factor_[k] = multiplier;
        share(lists_.pivots[q] + 1, lists_.starts[q + 1],
              [&](std::int64_t m) { w_[lists_.places[m]] -= multiplier * factor_[m]; });
      }
      share(pivot, lists_.starts[p + 1], [&](std::int64_t k) {
        T value = w_[lists_.places[k]];
        if (k == pivot && magnitude(value) < 16 * epsilon<T>)
          value = static_cast<real>(std::sqrt(epsilon<T>));
        factor_[k] = k == pivot ? T(1) / value : value;
      });
    }
  }

  // Whether the residual of a fixed random b dies away, as it cannot if the matrix is singular.
  [[nodiscard]] SPLA_HOST_DEVICE bool passes_trial(std::uint64_t seed, T* x, T* b) const {
    for_each_place([&](std::uint32_t p) {
      const double noise = 2 * fraction_of(split_mix(seed, p)) - 1;
      b[lists_.row_of_place[p]] = static_cast<real>(noise) / row_scales_[p];
    });
    const double wanted = std::pow(epsilon<T>, 0.85);
    return refine(x, b, wanted, [](const residual_sizes& sizes) { return sizes.squares; }) <=
           wanted;
  }

  // Returns whether each row's residual is rounding error in that row's own terms.
  [[nodiscard]] SPLA_HOST_DEVICE bool solve(T* x, const T* b) const {
    return refine(x, b, 4 * epsilon<T>,
                  [](const residual_sizes& sizes) { return sizes.worst_row; }) <= 32 * epsilon<T>;
  }

 private:
  struct residual_sizes {
    double squares;    // of a bound on each scaled row's
    double worst_row;  // over |A| |x| + |b|
  };

  SPLA_HOST_DEVICE static real scale_for(real largest) {
    return largest > 0 ? times_two_to(real{1}, -exponent_of(largest)) : 1;
  }

  [[nodiscard]] SPLA_HOST_DEVICE Index first_entry(std::uint32_t p) const {
    return all_.offsets[lists_.row_of_place[p]];
  }
  [[nodiscard]] SPLA_HOST_DEVICE Index end_entry(std::uint32_t p) const {
    return all_.offsets[lists_.row_of_place[p] + 1];
  }
  [[nodiscard]] SPLA_HOST_DEVICE node_id place_of(std::int64_t k) const {
    return lists_.place_of_column[all_.columns[k]];
  }

  template <class Work>
  SPLA_HOST_DEVICE void share(std::int64_t first, std::int64_t end, const Work& work) const {
    for (std::int64_t k = first + team_.member; k < end; k += Team::size) work(k);
    team_.meet();
  }

  template <class Work>
  SPLA_HOST_DEVICE void for_each_place(const Work& work) const {
    share(0, all_.size, [&](std::int64_t p) { work(static_cast<std::uint32_t>(p)); });
  }

  // Solves with L and U in place.
  SPLA_HOST_DEVICE void substitute() const {
    const auto finish_row = [&](std::uint32_t p, std::int64_t first, std::int64_t end, T scale) {
      T sum{};
      for (std::int64_t k = first + team_.member; k < end; k += Team::size)
        sum += factor_[k] * w_[lists_.places[k]];
      sum = team_.sum(sum);
      if (team_.member == 0) w_[p] = (w_[p] - sum) * scale;
      team_.meet();
    };
    for (std::uint32_t p = 0; p < all_.size; ++p)
      finish_row(p, lists_.starts[p], lists_.pivots[p], T(1));
    for (std::uint32_t p = all_.size; p-- > 0;)
      finish_row(p, lists_.pivots[p] + 1, lists_.starts[p + 1], factor_[lists_.pivots[p]]);
  }

  // Leaves the scaled residual in the work vector. It is found in the caller's units, so that
  // nothing that the scaling loses goes unseen.
  SPLA_HOST_DEVICE residual_sizes find_residual(const T* x, const T* b) const {
    residual_sizes sizes{0, 0};
    for_each_place([&](std::uint32_t p) {
      auto left = detail::cast<wide_t<T>>(b[lists_.row_of_place[p]]);
      double terms = magnitude(left);
      for (Index k = first_entry(p); k < end_entry(p); ++k) {
        const auto term = detail::times<wide_t<T>>(values_[k], x[all_.columns[k]]);
        left -= term;
        terms += magnitude(term);
      }
      const double size = magnitude(left);
      w_[p] = detail::cast<T>(left * double{row_scales_[p]});
      // The terms of a huge x can round b away and then cancel, so their rounding error counts too.
      const double bound = (size + epsilon<double> * terms / 2) * row_scales_[p];
      sizes.squares += bound * bound;
      if (!std::isfinite(terms)) sizes = {HUGE_VAL, HUGE_VAL};
      if (size != 0 && std::isfinite(terms))
        sizes.worst_row = greater(sizes.worst_row, size / terms);
    });
    for (std::uint32_t gap = Team::size / 2; gap != 0; gap /= 2)
      sizes.worst_row = greater(sizes.worst_row, team_.from(sizes.worst_row, team_.member ^ gap));
    return {team_.sum(sizes.squares), sizes.worst_row};
  }

  // Corrects x from zero until the error is as wanted or stops falling, and returns that error.
  template <class Error>
  SPLA_HOST_DEVICE double refine(T* x, const T* b, double wanted, const Error& error_of) const {
    constexpr int most_steps = 12;
    for_each_place([&](std::uint32_t j) { x[j] = T(); });
    double error = error_of(find_residual(x, b));
    for (int step = 0; step < most_steps && (step == 0 || error > wanted); ++step) {
      substitute();
      for_each_place([&](std::uint32_t j) {
        x[j] += w_[lists_.place_of_column[j]] * column_scales_[lists_.place_of_column[j]];
      });
      const double before = error;
      error = error_of(find_residual(x, b));
      if (step != 0 && !(error < before / 2)) break;
    }
    return error;
  }

  const Team& team_;
  const batch_members<Index, T>& all_;
  batch_lists lists_;
  const T* values_;
  T* factor_;
  real* row_scales_;
  real* column_scales_;
  T* w_;
};

template <class Index, class T>
struct factor_member {
  static constexpr std::uint32_t team_size = 32;

  batch_members<Index, T> all;
  dense_block<T> work;  // three vectors for each member
  std::uint8_t* is_good;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    T* const w = work.data + team.task * work.pitch;
    const member_factor<Index, T, Team> member(team, all, w);
    member.equilibrate();
    member.eliminate();
    // In float, one b in a thousand is consistent with a singular matrix by chance.
    constexpr int trials = epsilon<T> > 1e-10 ? 3 : 1;
    bool passes = true;
    for (int trial = 0; trial < trials && passes; ++trial)
      passes = member.passes_trial(trial + 1, w + all.size, w + 2 * std::size_t{all.size});
    if (team.member == 0) is_good[team.task] = passes ? 1 : 0;
  }
};

template <class Index, class T>
struct solve_member {
  static constexpr std::uint32_t team_size = 32;

  batch_members<Index, T> all;
  dense_block<T> work;
  dense_block<const T> b;
  dense_block<T> x;
  const std::uint8_t* is_good;
  std::uint8_t* is_solved;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const member_factor<Index, T, Team> member(team, all, work.data + team.task * work.pitch);
    T* const own = x.data + team.task * x.pitch;
    const bool has_answer =
        is_good[team.task] != 0 && member.solve(own, b.data + team.task * b.pitch);
    if (team.member == 0) is_solved[team.task] = has_answer ? 1 : 0;
    for (std::uint32_t j = team.member; j < all.size && !has_answer; j += Team::size)
      own[j] = static_cast<real_t<T>>(NAN);
  }
};

}  // namespace spla::detail
