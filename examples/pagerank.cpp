// PageRank by power iteration: on the host, or on the GPU under `nvcc -x cu`.
// Usage: pagerank <graph.mtx>, in which entry (i, j) is the weight of a link from page i to page j.
#include <spla/blas.h>
#include <spla/csr_matrix.h>
#include <spla/io/matrix_market.h>
#include <spla/multiply.h>
#include <spla/plan.h>
#include <spla/scale.h>

#include <algorithm>
#include <exception>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

namespace {

#if defined(__CUDACC__)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif
using matrix = spla::csr_matrix<int, double, space>;
using vector = spla::array1d<double, space>;
using host_vector = spla::array1d<double, spla::host_memory>;

// Makes each row add up to 1, except that of a dangling page, which has no links.
void normalize_rows(matrix& links) {
  vector sums(links.num_rows);
  spla::multiply(links, spla::constant_array<double>(links.num_cols, 1), sums);
  host_vector shares = sums;
  for (double& share : shares) share = share > 0 ? 1 / share : 0;
  spla::scale_rows(links, vector(shares));
}

vector page_ranks(const matrix& links) {
  constexpr double chance_to_follow = 0.85;
  const std::size_t pages = links.num_rows;
  const spla::spmv_plan follow(spla::transposed(links));
  const vector uniform(pages, 1 / static_cast<double>(pages));
  vector ranks = uniform;
  vector next(pages);
  for (int step = 1; step <= 200; ++step) {
    spla::multiply(chance_to_follow, follow, ranks, 0.0, next);
    // Whoever followed no link, by choice or from a dangling page, jumps to any page.
    spla::blas::axpy(uniform, next, 1 - spla::blas::asum(next));
    spla::blas::axpy(next, ranks, -1.0);
    const double change = spla::blas::nrm1(ranks);
    ranks.swap(next);
    if (change < 1e-12) return ranks;
  }
  throw std::runtime_error("the ranks did not settle");
}

void print_best(const host_vector& ranks, std::size_t count) {
  std::vector<std::size_t> pages(ranks.size());
  std::iota(pages.begin(), pages.end(), 0);
  std::ranges::sort(pages, {}, [&](std::size_t page) { return std::pair(-ranks[page], page); });
  pages.resize(std::min(count, pages.size()));
  std::cout << std::fixed << std::setprecision(8);
  // The file counts from 1.
  for (const auto page : pages) std::cout << "page " << page + 1 << ": " << ranks[page] << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "Usage: pagerank <graph.mtx>\n";
    return 2;
  }
  matrix links;
  spla::io::read_matrix_market_file(links, argv[1]);
  if (links.num_rows != links.num_cols || links.num_rows == 0) {
    throw std::runtime_error("the matrix of a graph must be square, and not empty");
  }
  if (!std::ranges::all_of(host_vector(links.values), [](double weight) { return weight >= 0; })) {
    throw std::runtime_error("the weight of a link must be at least 0");
  }
  normalize_rows(links);
  print_best(page_ranks(links), 5);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
