// What the multiply benchmarks share: their command line, inputs, check and report.
#pragma once

#include <spla/io/matrix_market.h>
#include <spla/transpose.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "meshes.h"
#include "workloads.h"

namespace bench {

struct matrix_name {
  std::string group;  // each has its own mean
  std::string name;
  bool is_symmetric = false;  // by design, so that a rival may be told
};

struct measurement {
  matrix_name matrix;
  std::size_t entries;
  std::string format;
  std::size_t precision_bits;
  double own_microseconds;
  double rival_microseconds;
  std::vector<std::pair<std::string, double>> details{};  // the same names in each of a run

  [[nodiscard]] double speedup() const { return rival_microseconds / own_microseconds; }
};

using results = std::vector<measurement>;

inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

// A matrix in the precision under test, a random x, and what A x must be.
template <class T>
class problem {
 public:
  spla::csr_matrix<int, T, spla::host_memory> matrix;
  spla::array1d<T, spla::host_memory> x;

  template <class Source>
  explicit problem(const Source& source)
      : matrix(source),
        x(spla::random_array<T>(source.num_cols)),
        exact_(source.num_rows),
        allowed_(source.num_rows),
        sizes_(source.num_rows) {
#pragma omp parallel for schedule(dynamic, 4096)
    for (std::size_t row = 0; row < matrix.num_rows; ++row) {
      double& size = sizes_[row];
      for (int k = matrix.row_offsets[row]; k < matrix.row_offsets[row + 1]; ++k) {
        const wide term = wide(matrix.values[k]) * wide(x[matrix.column_indices[k]]);
        exact_[row] += term;
        size += std::abs(term);
      }
      const int length = matrix.row_offsets[row + 1] - matrix.row_offsets[row];
      allowed_[row] =
          (8 + 2 * std::sqrt(length)) * limits::epsilon() * size + length * limits::min();
    }
  }

  // A y for a product to overwrite: any element that it misses fails the check.
  [[nodiscard]] auto poison() const {
    return spla::constant_array<T>(matrix.num_rows, limits::quiet_NaN());
  }

  // `value_error` is the relative error that the matrix's values may have.
  void verify(const std::string& who, const spla::array1d<T, spla::host_memory>& y,
              double value_error = 0) const {
    const std::size_t wrong = spla::detail::find_first(
        spla::default_context(), spla::host_memory{}, y.size(), [&](std::size_t row) {
          return !(std::abs(wide(y[row]) - exact_[row]) <=
                   allowed_[row] + value_error * sizes_[row]);
        });
    if (wrong == y.size()) return;
    throw std::runtime_error(who + " gave a wrong result in row " + std::to_string(wrong));
  }

 private:
  using limits = std::numeric_limits<typename spla::norm_type<T>::type>;
  using wide = std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>;

  std::vector<wide> exact_;
  std::vector<double> allowed_;
  std::vector<double> sizes_;
};

// Quoted, and never starting as a formula does.
inline std::string csv_text(const std::string& text) {
  std::ostringstream quoted;
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0;
  quoted << std::quoted((is_formula ? "'" : "") + text, '"', '"');
  return quoted.str();
}

inline void write_csv(const std::string& path, const std::string& rival, const results& all) {
  std::ofstream file(path);
  file << "group,matrix,entries,format,bits,spla_us," << rival << "_us,speedup";
  if (!all.empty()) {
    for (const auto& detail : all.front().details) file << ',' << detail.first;
  }
  file << '\n';
  for (const measurement& m : all) {
    file << m.matrix.group << ',' << csv_text(m.matrix.name) << ',' << m.entries << ',' << m.format
         << ',' << m.precision_bits << ',' << m.own_microseconds << ',' << m.rival_microseconds
         << ',' << m.speedup();
    for (const auto& detail : m.details) file << ',' << detail.second;
    file << '\n';
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

inline void print_tables(const std::string& rival, const results& all) {
  std::map<std::string, results> tables;
  for (const measurement& m : all) {
    const char* precision = m.precision_bits == 64 ? "double" : "float";
    tables[m.matrix.group + ", " + m.format + ", " + precision].push_back(m);
  }
  for (const auto& [title, rows] : tables) {
    std::printf("\n%-28s %10s %9s %9s  (us) ", title.c_str(), "entries", "spla", rival.c_str());
    for (const auto& detail : rows.front().details) std::printf(" %s", detail.first.c_str());
    std::printf("\n");
    double logarithms = 0;
    double least = std::numeric_limits<double>::infinity();
    for (const measurement& m : rows) {
      std::printf("%-28s %10zu %9.1f %9.1f %5.2fx", m.matrix.name.c_str(), m.entries,
                  m.own_microseconds, m.rival_microseconds, m.speedup());
      for (const auto& [name, value] : m.details) {
        std::printf(" %*.3g", static_cast<int>(name.size()), value);
      }
      std::printf("\n");
      logarithms += std::log(m.speedup());
      least = std::min(least, m.speedup());
    }
    std::printf("geometric mean %.3fx, least %.2fx\n",
                std::exp(logarithms / static_cast<double>(rows.size())), least);
  }
}

// Calls visit(name, matrix) with general random values, and then symmetric ones if it may.
template <class Visit>
void with_random_values(const std::string& name, host_csr A, bool may_be_symmetric,
                        const Visit& visit) {
  draw_values(A, false);
  visit({"unstructured", name}, A);
  if (!may_be_symmetric) return;
  draw_values(A, true);
  visit({"symmetric", name, true}, A);
}

template <class Visit>
void for_each_mesh(std::size_t entries, const Visit& visit) {
  for (const auto& [cells, dimensions] : {std::pair{"triangles", 2}, {"tetrahedra", 3}}) {
    for (const int unknowns : {1, 3}) {
      const mesh nodes(dimensions, unknowns, entries);
      for (const char* order : mesh::orders) {
        with_random_values(cells + std::to_string(unknowns) + "_" + order, nodes.matrix(order),
                           true, visit);
      }
    }
  }
}

template <class Visit>
void with_repeated_pattern(const std::filesystem::path& path, std::size_t entries,
                           const Visit& visit) {
  spla::csr_matrix<int, std::complex<double>, spla::host_memory> given;
  spla::io::read_matrix_market_file(given, path);
  host_csr A(given.num_rows, given.num_cols, given.num_entries);
  A.row_offsets = given.row_offsets;
  A.column_indices = given.column_indices;
  host_csr mirrored;
  spla::transpose(A, mirrored);
  const bool is_symmetric =
      A.row_offsets == mirrored.row_offsets && A.column_indices == mirrored.column_indices;
  with_random_values(path.stem().stem().string(), repeated(A, entries), is_symmetric, visit);
}

// Calls measure(name, problem, results) for each matrix in each precision, and reports.
template <class Measure>
int run(int argc, char** argv, const std::string& rival, const std::string& machine,
        const Measure& measure) {
  CLI::App app("Times spla::multiply against another library, and checks both results.");
  std::vector<std::filesystem::path> files;
  std::string csv;
  bool files_only = false;
  app.add_option("files", files, "Matrix Market files to time as well")->check(CLI::ExistingFile);
  app.add_option("--csv", csv, "Where to write the results");
  app.add_flag("--files-only", files_only, "Leave out the generated matrices");
  std::size_t repeat_to = 0;
  app.add_option("--repeat-to", repeat_to, "Repeat each file along the diagonal to so many entries")
      ->check(CLI::Range(1, 1'000'000'000));
  bool is_unstructured = false;
  app.add_flag(
      "--unstructured", is_unstructured,
      "Time meshes instead, and the files with random values, each with 40 million entries "
      "or as many as --repeat-to says");
  CLI11_PARSE(app, argc, argv);

  std::printf("%s\n", machine.c_str());
  results all;
  const auto measure_real = [&](const matrix_name& name, const host_csr& matrix) {
    measure(name, problem<double>(matrix), all);
    measure(name, problem<float>(matrix), all);
  };
  if (is_unstructured && repeat_to == 0) repeat_to = 40'000'000;
  if (!files_only && is_unstructured) {
    for_each_mesh(repeat_to, measure_real);
    measure_real({"apart", "tight_rows"}, tight_rows(repeat_to));
  } else if (!files_only) {
    for (const workload& each : workloads) measure_real({"generated", each.name}, each.make());
  }
  for (const auto& path : files) {
    const matrix_name name{repeat_to != 0 ? "repeated" : "files", path.stem().stem().string()};
    if (is_unstructured) {
      with_repeated_pattern(path, repeat_to, measure_real);
    } else if (spla::io::read_matrix_market_header_file(path).field ==
               spla::io::matrix_market_field::complex) {
      spla::csr_matrix<int, std::complex<double>, spla::host_memory> matrix;
      spla::io::read_matrix_market_file(matrix, path);
      matrix = repeated(matrix, repeat_to);
      measure(name, problem<std::complex<double>>(matrix), all);
      measure(name, problem<std::complex<float>>(matrix), all);
    } else {
      host_csr matrix;
      spla::io::read_matrix_market_file(matrix, path);
      matrix = repeated(matrix, repeat_to);
      measure_real(name, matrix);
    }
  }
  print_tables(rival, all);
  if (!csv.empty()) write_csv(csv, rival, all);
  return 0;
}

}  // namespace bench
