// Sparse products, transposes and assembly against cuSPARSE and Thrust, in double. The rivals'
// memory is ready beforehand; spla's times include its checks and its allocations from a warm pool.
// Each result is compared with the rival's.
#include <spla/assembly_plan.h>
#include <spla/product_plan.h>
#include <spla/transpose.h>

#include <cstdio>
#include <iostream>

#include "algebra_rivals.h"
#include "device_timer.h"
#include "workloads.h"

namespace {

using bench::device_array;
using bench::device_csr;

// The median of three calls, after one more.
template <class Call>
double milliseconds(Call&& call) {
  call();
  std::array<double, 3> samples{};
  for (double& sample : samples) sample = bench::waiting_microseconds([&] { call(); }) / 1000;
  std::ranges::sort(samples);
  return samples[1];
}

struct entry_differs {
  const int* columns[2];
  const double* values[2];

  __device__ bool operator()(std::size_t k) const {
    const double allowed = 1e-11 * (1 + std::abs(values[1][k]));
    return columns[0][k] != columns[1][k] || !(std::abs(values[0][k] - values[1][k]) <= allowed);
  }
};

// Spoils `own` afterwards, so that the next check needs a new result.
void require_agreement(const std::string& name, device_csr& own, const device_csr& rival) {
  const entry_differs differs{{own.column_indices.raw_data(), rival.column_indices.raw_data()},
                              {own.values.raw_data(), rival.values.raw_data()}};
  if (own.row_offsets != rival.row_offsets ||
      spla::detail::find_first(spla::default_context(), spla::device_memory{}, own.num_entries,
                               differs) != own.num_entries) {
    throw std::runtime_error("the two results of " + name + " differ");
  }
  own.values.assign(own.num_entries, NAN);
}

void report(const std::string& name, std::size_t entries, double own, double rival) {
  std::printf("%-52s %10zu %8.2f %8.2f %6.2fx\n", name.c_str(), entries, own, rival, rival / own);
}

struct product_times {
  double own = 0;
  double own_repeat = 0;
  double rival = 0;
  double rival_repeat = 0;

  // Adds the times of A B, and returns it.
  device_csr add(const std::string& name, device_csr& A, device_csr& B) {
    bench::cusparse_spgemm vendor(A, B);
    rival += milliseconds([&] { vendor.multiply(); });
    device_csr C;
    own += milliseconds([&] { spla::multiply(A, B, C); });
    require_agreement(name, C, vendor.C);
    try {
      vendor.prepare_repeats();
      rival_repeat += milliseconds([&] { vendor.repeat(); });
    } catch (const spla::cuda_exception& error) {
      std::printf("SpGEMMreuse cannot do %s: %s\n", name.c_str(), error.what());
      rival_repeat = NAN;
      vendor.multiply();
    }
    const spla::product_plan plan(A, B);
    own_repeat += milliseconds([&] { plan.multiply(spla::default_context(), A, B, C); });
    require_agreement(name, C, vendor.C);
    return std::move(vendor.C);
  }

  void print(const std::string& name, std::size_t entries) const {
    report(name, entries, own, rival);
    report("  repeated, against SpGEMM", entries, own_repeat, rival);
    report("  repeated, against SpGEMMreuse", entries, own_repeat, rival_repeat);
  }
};

// On the largest cube, in steps of 10, that cuSPARSE can square.
void square_cube(const std::string& kind, int side, int unknowns) {
  for (;; side -= 10) {
    try {
      const std::string name = "A A, " + kind + " on " + std::to_string(side) + "^3";
      device_csr A = bench::cube(side, unknowns, 3);
      product_times times;
      times.add(name, A, A);
      times.print(name, A.num_entries);
      return;
    } catch (const spla::cuda_exception& error) {
      const int full = error.library() == "CUDA"
                           ? static_cast<int>(cudaErrorMemoryAllocation)
                           : static_cast<int>(CUSPARSE_STATUS_INSUFFICIENT_RESOURCES);
      if (error.status() != full || side <= 10) throw;
      std::printf("%s on %d^3: %s\n", kind.c_str(), side, error.what());
      spla::default_context().trim();
    }
  }
}

// P is A times the indicator of 3 x 3 x 3 aggregates, as in smoothed aggregation.
void coarsen_cube(int side) {
  device_csr A = bench::cube(side, 1, 1);
  const std::size_t coarse = (side + 2) / 3;
  bench::host_csr aggregates(A.num_rows, coarse * coarse * coarse, A.num_rows);
  for (int i = 0; i < side * side * side; ++i) {
    aggregates.row_offsets[i + 1] = i + 1;
    aggregates.column_indices[i] = static_cast<int>(
        (i / side / side / 3 * coarse + i / side % side / 3) * coarse + i % side / 3);
    aggregates.values[i] = 1;
  }
  device_csr P;
  device_csr R;
  spla::multiply(A, device_csr(aggregates), P);
  spla::transpose(P, R);
  const std::string name = "R (A P), stencil7 on " + std::to_string(side) + "^3";
  product_times times;
  device_csr AP = times.add(name, A, P);
  times.add(name, R, AP);
  times.print(name, A.num_entries);
}

void transpose(const bench::workload& workload) {
  const device_csr A = workload.make();
  bench::cusparse_transpose vendor(A);
  device_csr At;
  const std::string name = std::string("transpose, ") + workload.name;
  report(name, A.num_entries, milliseconds([&] { spla::transpose(A, At); }), milliseconds(vendor));
  require_agreement(name, At, vendor.At);
}

// The 8 x 8 matrices of a cube's hexahedral elements, which are in order or scattered.
struct element_triplets {
  std::size_t nodes;
  device_array<int> rows;
  device_array<int> columns;
  device_array<double> values;

  struct writer {
    std::size_t side;
    std::size_t stride;
    int* rows;
    int* columns;

    __device__ void operator()(std::size_t k) const {
      const std::size_t element = k / 64 * stride % (side * side * side);
      const auto node = [&](std::size_t corner) {
        const std::size_t plane = element / side / side + corner / 4;
        const std::size_t line = plane * (side + 1) + element / side % side + corner / 2 % 2;
        return static_cast<int>(line * (side + 1) + element % side + corner % 2);
      };
      rows[k] = node(k / 8 % 8);
      columns[k] = node(k % 8);
    }
  };

  element_triplets(std::size_t side, bool scattered)
      : nodes((side + 1) * (side + 1) * (side + 1)),
        rows(64 * side * side * side),
        columns(rows.size()),
        values(spla::random_array<double>(rows.size())) {
    constexpr std::size_t prime = 611'953;
    spla::detail::for_each(
        spla::default_context(), spla::device_memory{}, rows.size(),
        writer{side, scattered ? prime : 1, rows.raw_data(), columns.raw_data()});
  }
};

void assemble(bool scattered) {
  const element_triplets mesh(100, scattered);
  bench::thrust_assembly recipe(mesh.nodes, mesh.rows.size());
  const double rival = milliseconds([&] { recipe(mesh.rows, mesh.columns, mesh.values); });
  const std::string name =
      std::string("assembly, 100^3 elements ") + (scattered ? "scattered" : "in order");
  device_csr A;
  report(name, mesh.rows.size(), milliseconds([&] {
           spla::assemble(A, mesh.nodes, mesh.nodes, mesh.rows, mesh.columns, mesh.values);
         }),
         rival);
  require_agreement(name, A, recipe.A);
  const spla::assembly_plan plan(mesh.nodes, mesh.nodes, mesh.rows, mesh.columns);
  report("  repeated", mesh.rows.size(),
         milliseconds([&] { plan.assemble(spla::default_context(), A, mesh.values); }), rival);
  require_agreement(name, A, recipe.A);
}

// The memory is what a new context's pool has grown to.
void print_growth(int side) {
  const auto measure = [&](const char* name, std::size_t entries, const auto& work) {
    const spla::context ctx{spla::context_options{}};
    device_csr C;
    const double time = milliseconds([&] { work(ctx, C); });
    std::printf("%-52s %10zu %8.2f %8zu MB\n", name, entries, time, ctx.reserved_bytes() >> 20U);
  };
  const device_csr A = bench::cube(side, 1, 3);
  const element_triplets mesh(side, false);
  measure("A A, stencil27", A.num_entries,
          [&](const auto& ctx, auto& C) { spla::multiply(ctx, A, A, C); });
  measure("transpose, stencil27", A.num_entries,
          [&](const auto& ctx, auto& C) { spla::transpose(ctx, A, C); });
  measure("assembly", mesh.rows.size(), [&](const auto& ctx, auto& C) {
    spla::assemble(ctx, C, mesh.nodes, mesh.nodes, mesh.rows, mesh.columns, mesh.values);
  });
}

}  // namespace

int main() try {
  std::printf("%s, cuSPARSE %s\n%-52s %10s %8s %8s  (milliseconds)\n",
              bench::device_and_runtime().c_str(), spla::cusparse::version().c_str(), "", "entries",
              "spla", "rival");
  square_cube("stencil27", 150, 1);
  square_cube("fem3", 75, 3);
  coarsen_cube(200);
  for (const bench::workload& workload : bench::workloads) transpose(workload);
  assemble(false);
  assemble(true);
  spla::default_context().trim();
  std::printf("\nGrowth at ten times the size\n");
  print_growth(70);
  print_growth(150);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
