// Heat flow in an insulated square plate, by implicit steps on the caller's own memory and stream.
// The conductivities change with time, so each step assembles again and refreshes the multigrid.
#include <spla/assembly_plan.h>
#include <spla/csr_matrix.h>
#include <spla/krylov/cg.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <memory>
#include <numbers>
#include <stdexcept>
#include <vector>

namespace {

constexpr int side = 256;
constexpr int cells = side * side;
constexpr int triplets_per_cell = 9;
constexpr int triplets = triplets_per_cell * cells;
constexpr int steps = 20;
constexpr double time_step = 1e-3;

// Conductivity times the time step, over the square of a cell's width.
struct coupling {
  double x;
  double y;
};

coupling coupling_at(int step) {
  const double conductivity = 0.02 * std::pow(1.3, step);
  const double scaled = conductivity * time_step * side * side;
  return {scaled, scaled * (1 + 0.5 * std::sin(step))};
}

// A cell gives its own heat capacity, and the flow through its east and north faces. At the edge
// of the plate it is its own neighbour, and those four triplets cancel.
__global__ void write_triplets(coupling k, int* rows, int* columns, double* values) {
  const auto cell = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (cell >= cells) return;
  int slot = triplets_per_cell * cell;
  const auto put = [&](int row, int column, double value) {
    rows[slot] = row;
    columns[slot] = column;
    values[slot++] = value;
  };
  const auto join = [&](int neighbour, double weight) {
    put(cell, cell, weight);
    put(cell, neighbour, -weight);
    put(neighbour, cell, -weight);
    put(neighbour, neighbour, weight);
  };
  put(cell, cell, 1);
  join(cell % side + 1 < side ? cell + 1 : cell, k.x);
  join(cell + side < cells ? cell + side : cell, k.y);
}

// One half wave along x and two along y. A step keeps this shape and only shrinks it.
double ripple(int cell) {
  const int i = cell % side;
  const int j = cell / side;
  const double angle = std::numbers::pi / side;
  return std::cos(angle * (i + 0.5)) * std::cos(2 * angle * (j + 0.5));
}

double ripple_decay(coupling k) {
  const double angle = std::numbers::pi / side;
  return 1 / (1 + 2 * k.x * (1 - std::cos(angle)) + 2 * k.y * (1 - std::cos(2 * angle)));
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
auto allocate(std::size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return std::unique_ptr<T, cudaError_t (*)(void*)>(memory, cudaFree);
}

// Takes the temperatures through all the steps.
void simulate(cudaStream_t stream, std::vector<double>& temperatures) {
  const auto rows = allocate<int>(triplets);
  const auto columns = allocate<int>(triplets);
  const auto values = allocate<double>(triplets);
  const auto current = allocate<double>(cells);
  const auto previous = allocate<double>(cells);
  const auto write_step = [&](int step) {
    constexpr int threads = 256;
    write_triplets<<<(cells + threads - 1) / threads, threads, 0, stream>>>(
        coupling_at(step), rows.get(), columns.get(), values.get());
    check(cudaGetLastError());
  };

  const spla::context ctx(stream);
  const auto V = spla::device_view(values.get(), triplets);
  const auto x = spla::device_view(current.get(), cells);
  const auto b = spla::device_view(previous.get(), cells);
  spla::copy(ctx, temperatures, x);

  // All that depends on the pattern alone is done once.
  write_step(0);
  const spla::assembly_plan mesh(ctx, cells, cells, spla::device_view(rows.get(), triplets),
                                 spla::device_view(columns.get(), triplets));
  spla::csr_matrix<int, double, spla::device_memory> A;
  mesh.assemble(ctx, A, V);
  spla::precond::aggregation::smoothed_aggregation M(ctx, A);
  spla::krylov::cg_solver solver(ctx, A);
  spla::monitor monitor(ctx, x, 30, 1e-11);

  for (int step = 0; step < steps; ++step) {
    if (step > 0) {
      write_step(step);
      mesh.assemble(ctx, A, V);
      M.update_values(ctx, A);
    }
    spla::copy(ctx, x, b);
    const spla::solve_result result = solver.solve(ctx, A, x, b, monitor, M);
    std::cout << "step " << step << ": " << result << '\n';
    if (!result.converged()) throw std::runtime_error("the step did not converge");
  }
  spla::copy(ctx, x, temperatures);
}

}  // namespace

int main() try {
  std::vector<double> temperatures(cells);
  for (int cell = 0; cell < cells; ++cell) temperatures[cell] = 1 + ripple(cell);

  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  simulate(stream, temperatures);
  check(cudaStreamDestroy(stream));

  double amplitude = 1;
  for (int step = 0; step < steps; ++step) amplitude *= ripple_decay(coupling_at(step));
  double mean = 0;
  double worst = 0;
  for (int cell = 0; cell < cells; ++cell) {
    mean += temperatures[cell] / cells;
    worst = std::max(worst, std::abs(temperatures[cell] - 1 - amplitude * ripple(cell)));
  }
  const double drift = std::abs(mean - 1);
  std::cout << "the ripple has fallen to " << amplitude << "; largest error " << worst
            << ", drift in total heat " << drift << '\n';
  return worst < 1e-8 && drift < 1e-9 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
