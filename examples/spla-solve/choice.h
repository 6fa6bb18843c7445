// Which methods to try on a matrix when the user names a solver or a preconditioner, and why.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "description.h"
#include "methods.h"

namespace spla_solve {

// What a rule needs of the matrix, and the words for it.
struct condition {
  bool (*holds)(const description&);
  std::string_view words;
};

namespace when {

inline constexpr condition maybe_definite{
    [](const description& A) {
      return A.is_hermitian && std::max(A.positive_diagonal, A.negative_diagonal) == A.rows;
    },
    "A equals its adjoint and its diagonal has one sign, so it may be definite"};
inline constexpr condition hermitian{[](const description& A) { return A.is_hermitian; },
                                     "A equals its adjoint, but need not be definite"};
inline constexpr condition full_diagonal{
    [](const description& A) { return A.is_square() && A.zero_diagonal == 0; },
    "A is square with no zero on its diagonal"};
inline constexpr condition square{[](const description& A) { return A.is_square(); },
                                  "A is square"};
inline constexpr condition small_rectangle{
    [](const description& A) {
      const double elements = static_cast<double>(A.rows) * static_cast<double>(A.cols);
      return !A.is_square() && elements <= 0x1p25 &&
             elements * static_cast<double>(std::min(A.rows, A.cols)) <= 0x1p33;
    },
    "A is not square, so this is least squares, and it is small enough to hold in full"};
inline constexpr condition tall{[](const description& A) { return A.rows > A.cols; },
                                "A has more rows than columns, so this is least squares"};
inline constexpr condition rectangular{[](const description& A) { return !A.is_square(); },
                                       "A is not square, so this is least squares"};

}  // namespace when

struct rule {
  condition need;
  method_pair methods;
  std::string_view merit;
};

// Every rule whose condition holds is tried, from the top, until one converges.
inline constexpr auto rules = std::to_array<rule>({
    {when::maybe_definite, {solver::cg, preconditioner::amg}, "multigrid takes the fewest steps"},
    {when::maybe_definite,
     {solver::cg, preconditioner::jacobi},
     "the diagonal is definite if A is"},
    {when::maybe_definite, {solver::cholesky, preconditioner::none}, "a factor needs only memory"},
    {when::hermitian, {solver::minres, preconditioner::norms}, "the norms are always definite"},
    {when::full_diagonal, {solver::bicgstab, preconditioner::ilu0}, "this needs little memory"},
    {when::square, {solver::gmres, preconditioner::ilu0}, "the residual of GMRES never rises"},
    {when::square, {solver::gmres, preconditioner::norms}, "the norms need no pivots"},
    {when::square, {solver::bicg, preconditioner::none}, "BiCG never has to restart"},
    {when::small_rectangle,
     {solver::qr, preconditioner::none},
     "QR tells nearly parallel columns apart"},
    {when::tall, {solver::cgls, preconditioner::norms}, "the norms even out the columns"},
    {when::rectangular, {solver::lsqr, preconditioner::none}, "LSQR finds the x of least norm"},
});

struct candidate {
  method_pair methods;
  std::string why;
};

// What the user names replaces that half of each rule. Throws `bad_input` if nothing is left.
inline std::vector<candidate> candidates_for(const description& A, std::optional<solver> iteration,
                                             std::optional<preconditioner> helper) {
  if (iteration && !A.is_square() && !is_least_squares(*iteration)) {
    throw bad_input(std::string(name_of(*iteration)) +
                    " needs a square matrix; lsqr, cgls and qr take any shape");
  }
  std::vector<candidate> list;
  const auto add = [&](method_pair methods, const std::string& why) {
    const bool is_new = std::ranges::find(list, methods, &candidate::methods) == list.end();
    if (is_new && methods.fits()) list.push_back({methods, why});
  };
  if (iteration && helper) add({*iteration, *helper}, "as asked");
  for (const rule& own : rules) {
    if (!own.need.holds(A) || (iteration && own.methods.iteration == solver::qr)) continue;
    const method_pair methods{iteration.value_or(own.methods.iteration),
                              helper.value_or(own.methods.helper)};
    add(methods, std::string(own.need.words) +
                     (methods == own.methods ? "; " + std::string(own.merit) : ""));
  }
  if (iteration && !helper) add({*iteration, preconditioner::none}, "this needs no set-up");
  if (list.empty() && helper) {
    throw bad_input("the preconditioner " + std::string(name_of(*helper)) + " does not go with " +
                    std::string(iteration ? name_of(*iteration) : "least squares"));
  }
  return list;
}

}  // namespace spla_solve
