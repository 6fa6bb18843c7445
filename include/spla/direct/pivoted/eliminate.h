// Elimination by one team, a pivot at a time, with threshold pivoting. It serves a small front, the
// block of one step, and the columns that the steps leave over.
#pragma once

#include <spla/backend/common/dense_survey.h>
#include <spla/direct/pivoted/pivoted_front.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace spla::detail {

struct pivot_rule {
  front_kind kind;
  float threshold;           // no element of L exceeds its reciprocal
  const std::int8_t* signs;  // if given, the pivots are the diagonal's, and get these signs
  bool may_delay = true;     // if not, a front takes the best pivots that it has
};

inline constexpr float usual_threshold = 0.01F;
inline constexpr float strict_threshold = 0.4F;

// A pivot of this fraction of the rest of its column is good enough that no better is looked for.
inline constexpr float good_pivot = 0.25F;

// What becomes of columns that have no stable pivot.
enum class leftovers : std::uint8_t {
  stay,     // they are part of a larger matrix
  delayed,  // they go to the parent, unless they are zero
  forced,   // there is no parent
  replaced  // as forced, but a tiny pivot is made large enough to divide the rows below
};

template <class T>
SPLA_HOST_DEVICE void swap_values(T& a, T& b) {
  const T kept = a;
  a = b;
  b = kept;
}

// Every member of the team calls each function, and gets the same answers.
template <class Team, class T>
class front_eliminator {
 public:
  SPLA_HOST_DEVICE front_eliminator(const Team& team, const front_matrix<T>& front,
                                    const pivot_rule& rule)
      : team_(team), F(front), rule_(rule) {}

  // Goes on from pivot k, and returns the number of pivots at the end. The update is left alone.
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t run(std::uint32_t k, leftovers fate) const {
    std::uint32_t candidate = k;
    for (std::uint32_t failures = 0; k < F.summed; ++candidate) {
      team_.meet();
      while (k < F.summed && rule_.signs == nullptr && fate != leftovers::replaced &&
             eliminate_in_place(k)) {
        ++k;
        failures = 0;
      }
      if (k == F.summed) break;
      if (candidate < k || candidate == F.summed) candidate = k;
      std::uint32_t width = 1;
      if (rule_.signs != nullptr) {
        const real_t<T> least = std::sqrt(static_cast<real_t<T>>(epsilon<T>));
        const auto sign = static_cast<real_t<T>>(rule_.signs[k]);
        if (!(sign * spla::real(F(k, k)) >= least)) set_pivot(k, sign * least);
      } else if (failures < F.summed - k) {
        width =
            is_symmetric() ? try_symmetric(k, candidate, fate) : try_general(k, candidate, fate);
      } else if (fate == leftovers::stay || fate == leftovers::delayed) {
        break;
      }
      failures = width == 0 ? failures + 1 : 0;
      if (width != 0) eliminate(k, width);
      k += width;
    }
    team_.meet();
    return k;
  }

  // Exchanges two unknowns that are not eliminated yet, where a is not after b.
  SPLA_HOST_DEVICE void swap_unknowns(std::uint32_t a, std::uint32_t b) const {
    if (!is_symmetric()) {
      swap_rows(a, b);
      swap_columns(a, b);
      return;
    }
    if (a == b) return;
    team_.meet();
    for (std::uint32_t t = team_.member; t < F.rows; t += Team::size) {
      if (t < a) swap_values(F(a, t), F(b, t));
      if (t < a || t > b) {
        swap_values(F(t, a), F(t, b));
      } else if (t == a) {
        swap_values(F(a, a), F(b, b));
        swap_values(F.row_ids[a], F.row_ids[b]);
      } else {
        const T kept = mirror(F(t, a));
        if (t != b) F(t, a) = mirror(F(b, t));
        F(b, t != b ? t : a) = kept;
      }
    }
    team_.meet();
  }

 private:
  // The matrix is scaled, so a float holds any size that matters.
  struct element {
    float size;
    std::uint32_t index;
  };

  // A column with nothing larger is zero, far below the rounding errors of a scaled matrix.
  static constexpr float negligible = static_cast<float>(epsilon<T> * epsilon<T>);

  [[nodiscard]] SPLA_HOST_DEVICE static bool counts_as_zero(float size, leftovers fate) {
    return size <= negligible || (fate == leftovers::replaced && size * size <= epsilon<T>);
  }
  [[nodiscard]] SPLA_HOST_DEVICE static real_t<T> pivot_for_zero(leftovers fate) {
    const auto rounding = static_cast<real_t<T>>(epsilon<T>);
    return fate == leftovers::replaced ? std::sqrt(rounding) : rounding;
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool is_symmetric() const {
    return rule_.kind != front_kind::general;
  }
  [[nodiscard]] SPLA_HOST_DEVICE T mirror(T value) const { return mirror_of(rule_.kind, value); }
  [[nodiscard]] SPLA_HOST_DEVICE static float size_of(T value) {
    return static_cast<float>(magnitude(value));
  }

  // The first of the largest in column c among these rows, other than the two that are skipped.
  [[nodiscard]] SPLA_HOST_DEVICE element largest(std::uint32_t c, std::uint32_t first,
                                                 std::uint32_t end, std::uint32_t skipped,
                                                 std::uint32_t also_skipped) const {
    element best{0, first};
    if (first == end) return best;
    for (std::uint32_t i = first + team_.member; i < end; i += Team::size) {
      const float size = F.weight(i) * size_of(is_symmetric() && i < c ? F.panel[i * F.pitch + c]
                                                                       : F.panel[c * F.pitch + i]);
      if (size > best.size && i != skipped && i != also_skipped) best = {size, i};
    }
    if constexpr (Team::size != 1) {
      std::uint32_t mine = 0;  // the bits of a positive float are in its order
      memcpy(&mine, &best.size, sizeof(mine));
      const std::uint32_t most = ~team_.least(~mine);
      best.index = team_.least(mine == most ? best.index : UINT32_MAX);
      memcpy(&best.size, &most, sizeof(most));
    }
    return best;
  }

  SPLA_HOST_DEVICE void set_pivot(std::uint32_t k, real_t<T> value) const {
    team_.meet();
    if (team_.member == 0) F(k, k) = value;
    team_.meet();
  }

  SPLA_HOST_DEVICE void swap_rows(std::uint32_t a, std::uint32_t b) const {
    if (a == b) return;
    team_.meet();
    for (std::uint32_t j = team_.member; j < F.rows; j += Team::size) swap_values(F(a, j), F(b, j));
    if (team_.member == 0) swap_values(F.row_ids[a], F.row_ids[b]);
    team_.meet();
  }

  SPLA_HOST_DEVICE void swap_columns(std::uint32_t a, std::uint32_t b) const {
    if (a == b) return;
    team_.meet();
    for (std::uint32_t i = team_.member; i < F.rows; i += Team::size) swap_values(F(i, a), F(i, b));
    if (team_.member == 0) swap_values(F.column_ids[a], F.column_ids[b]);
    team_.meet();
  }

  // These two move a pivot from column c to place k and return its width, or return 0. A column of
  // zeros gets a pivot the size of a rounding error, which the test for singularity then finds.
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t try_general(std::uint32_t k, std::uint32_t c,
                                                           leftovers fate) const {
    const element best = largest(c, k, F.summed, F.rows, F.rows);
    const float most = greater(best.size, largest(c, F.summed, F.rows, F.rows, F.rows).size);
    const bool is_zero = counts_as_zero(most, fate);
    if (is_zero ? fate == leftovers::stay : best.size < rule_.threshold * most) return 0;
    swap_columns(k, c);
    swap_rows(k, best.index);
    if (is_zero) set_pivot(k, pivot_for_zero(fate));
    return 1;
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t try_symmetric(std::uint32_t k, std::uint32_t c,
                                                             leftovers fate) const {
    const element partner = largest(c, k, F.summed, c, c);
    const float most = greater(partner.size, largest(c, F.summed, F.rows, c, c).size);
    const float own = size_of(F(c, c));
    const bool is_zero = counts_as_zero(greater(own, most), fate);
    if (is_zero && fate == leftovers::stay) return 0;
    if (!is_zero && own < good_pivot * partner.size && is_stable_pair(k, c, partner.index)) {
      swap_unknowns(k, lesser(c, partner.index));
      swap_unknowns(k + 1, greater(c, partner.index));
      return 2;
    }
    if (!is_zero && own < rule_.threshold * most) return 0;
    swap_unknowns(k, c);
    if (is_zero) set_pivot(k, pivot_for_zero(fate));
    return 1;
  }

  // Duff and Reid's test: |inverse(D)| times the largest other elements of the two columns is
  // within the threshold, and D's determinant has not cancelled.
  [[nodiscard]] SPLA_HOST_DEVICE bool is_stable_pair(std::uint32_t k, std::uint32_t c,
                                                     std::uint32_t r) const {
    const T below = F(greater(c, r), lesser(c, r));
    const double determinant = magnitude(F(c, c) * F(r, r) - below * mirror(below));
    const double first = size_of(F(c, c));
    const double second = size_of(F(r, r));
    const double off = size_of(below);
    const double rest_of_c = largest(c, k, F.rows, c, r).size;
    const double rest_of_r = largest(r, k, F.rows, c, r).size;
    const double growth =
        greater(second * rest_of_c + off * rest_of_r, off * rest_of_c + first * rest_of_r);
    return off > negligible && 2 * determinant >= greater(first * second, off * off) &&
           rule_.threshold * growth <= determinant;
  }

  // Turns the columns of the pivot into L's, and for a symmetric matrix writes its rows of U.
  SPLA_HOST_DEVICE void divide(std::uint32_t k, std::uint32_t width) const {
    const auto diagonal = [&](std::uint32_t i) {
      return rule_.kind == front_kind::hermitian ? T(spla::real(F(i, i))) : F(i, i);
    };
    T* const left = F.column(k);
    const T a = diagonal(k);
    const T b = width == 2 ? left[k + 1] : T();
    const T c = width == 2 ? diagonal(k + 1) : T();
    const T inverse = T(1) / (width == 2 ? a * c - b * mirror(b) : a);
    team_.meet();
    for (std::uint32_t t = k + width + team_.member; t < F.rows; t += Team::size) {
      const T x = left[t];
      if (is_symmetric()) F(k, t) = mirror(x);
      if (width == 1) {
        left[t] = x * inverse;
        continue;
      }
      const T y = left[F.pitch + t];
      F(k + 1, t) = mirror(y);
      left[t] = (x * c - y * b) * inverse;
      left[F.pitch + t] = (y * a - x * mirror(b)) * inverse;
    }
    if (team_.member != 0 || !is_symmetric()) return;
    left[k] = a;
    F.column_ids[k] = width;
    if (width == 1) return;
    left[k + 1] = T();
    F(k, k + 1) = mirror(b);
    F(k + 1, k + 1) = c;
    F.column_ids[k + 1] = second_of_pair;
  }

  // Takes the diagonal element of a short column if it is a good pivot, as it mostly is. Each warp
  // judges that for itself, so the team meets only once.
  [[nodiscard]] SPLA_HOST_DEVICE bool eliminate_in_place(std::uint32_t k) const {
    if (F.rows > 2 * front::step) return false;
    const team_grid<Team> at(team_);
    T* const left = F.panel + k * F.pitch;
    const T pivot = rule_.kind == front_kind::hermitian ? T(spla::real(left[k])) : left[k];
    const real_t<T> size = magnitude(pivot);
    const real_t<T> most = size / greater(rule_.threshold, float{good_pivot});
    bool is_poor = size <= negligible;
    for (std::uint32_t i = k + 1 + at.lane; i < F.rows; i += at.lanes)
      is_poor |= F.weight(i) * magnitude(left[i]) > most;
    if (Team::any(is_poor)) return false;
    const T inverse = T(1) / pivot;
    for (std::uint32_t j = k + 1 + at.group; j < (is_symmetric() ? F.summed : F.rows);
         j += at.groups) {
      T* const column = F.column(j);
      const T above = (is_symmetric() ? mirror(left[j]) : column[k]) * inverse;
      if (above == T()) continue;
      const std::uint32_t end = j < F.summed ? F.rows : F.summed;
      for (std::size_t i = (is_symmetric() ? j : k + 1) + at.lane; i < end; i += at.lanes)
        column[i] -= left[i] * above;
    }
    team_.meet();
    // No member reads this column again before the team next meets.
    for (std::uint32_t t = k + 1 + team_.member; t < F.rows; t += Team::size) {
      if (is_symmetric()) F(k, t) = mirror(left[t]);
      left[t] *= inverse;
    }
    if (team_.member == 0 && is_symmetric()) {
      left[k] = pivot;
      F.column_ids[k] = 1;
    }
    return true;
  }

  SPLA_HOST_DEVICE void eliminate(std::uint32_t k, std::uint32_t width) const {
    divide(k, width);
    team_.meet();
    const team_grid<Team> at(team_);
    const std::uint32_t next = k + width;
    for (std::uint32_t j = next + at.group; j < (is_symmetric() ? F.summed : F.rows);
         j += at.groups) {
      T* const column = F.column(j);
      const std::uint32_t end = j < F.summed ? F.rows : F.summed;
      for (std::uint32_t pivot = k; pivot < next; ++pivot) {
        const T* const left = F.panel + pivot * F.pitch;
        const T above = column[pivot];
        if (above == T()) continue;  // merged supernodes hold many zeros
        for (std::size_t i = (is_symmetric() ? j : next) + at.lane; i < end; i += at.lanes)
          column[i] -= left[i] * above;
      }
    }
  }

  Team team_;
  front_matrix<T> F;
  pivot_rule rule_;
};

// Eliminates what it can of the columns that a front still has.
template <class T>
struct finish_front {
  static constexpr std::uint32_t team_size = 256;

  pivoted_fronts<T> all;
  pivot_rule rule;
  std::size_t first;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const std::size_t f = first + team.task;
    front_matrix<T> F = all.matrix(f);
    std::uint32_t done = all.progress[f].eliminated();
    if (done == F.summed) return;
    pivot_rule own = rule;
    if (own.signs != nullptr) own.signs += all.lists.fronts[f].first_row;
    SPLA_UNROLL(1)
    for (leftovers fate = F.rows == F.summed ? leftovers::forced : leftovers::delayed;;) {
      done = front_eliminator<Team, T>(team, F, own).run(done, fate);
      if (done == F.summed || rule.may_delay) break;
      // The rows below no longer count against a pivot.
      F.first_dense = F.summed;
      F.dense_weight = 0;
      fate = leftovers::replaced;
    }
    if (team.member == 0) all.progress[f] = {done, done, done, 0, 0, 0, false};
  }
};

}  // namespace spla::detail
