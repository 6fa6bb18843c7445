// The module spla._core, whose types are in _core.pyi.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <spla/array1d.h>

#include <pthread.h>
#if defined(_OPENMP)
#include <omp.h>
#endif

#include <exception>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "calls.h"

namespace spla_python {
namespace {

using spla::context;
using spla::numerical_cause;

template <class Object>
std::string text_of(const Object& object) {
  std::ostringstream text;
  text << object;
  return text.str();
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const spla::numerical_exception& error) {
    const nb::object type = nb::module_::import_("spla._errors").attr("NumericalError");
    PyErr_SetObject(type.ptr(), type(error.what(), nb::cast(error.cause()).attr("name")).ptr());
  } catch (const spla::invalid_input_exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const spla::format_exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const spla::cuda_exception& error) {
    constexpr int out_of_memory = 2;
    if (error.library() != "CUDA" || error.status() != out_of_memory) throw;
    PyErr_SetString(PyExc_MemoryError, error.what());
  }
}

// Device memory for a result whose own library is unknown. Freeing it waits for every stream.
nb::ndarray<nb::array_api> empty_on_device([[maybe_unused]] const input& like,
                                           [[maybe_unused]] const std::vector<std::size_t>& shape) {
#if defined(SPLA_HOST_ONLY)
  throw spla::runtime_exception("the array is on a GPU, but this spla was built without CUDA");
#else
  using bytes = spla::array1d<char, spla::device_memory>;
  std::size_t size = like.itemsize();
  for (const std::size_t extent : shape)
    size = spla::detail::checked_product("empty", size, extent);
  bytes* const held = [&] {
    const without_gil released;  // the wait may be for another thread's work
    const context ctx({.device = like.device_id()});
    auto made = std::make_unique<bytes>(ctx, size);
    ctx.synchronize();
    return made.release();
  }();
  const nb::capsule owner(held, [](void* own) noexcept { delete static_cast<bytes*>(own); });
  return {held->raw_data(),        shape.size(),    shape.data(), owner, nullptr, like.dtype(),
          nb::device::cuda::value, like.device_id()};
#endif
}

void add_operands(nb::module_& module) {
  const nb::call_guard<without_gil> waits;
  nb::class_<context>(module, "Context")
      .def("__init__",
           [](context* self, int device, std::uintptr_t stream) {
             // NOLINTNEXTLINE(performance-no-int-to-ptr): a stream comes as a number
             new (self) context({device, reinterpret_cast<spla::stream_handle>(stream)});
           })
      .def("synchronize", &context::synchronize, waits)
      .def("trim", &context::trim, waits);
  nb::class_<matrix>(module, "Matrix")
      .def(nb::init<input, input, input, std::size_t, std::size_t, bool, bool>());
  module.def("empty_on_device", empty_on_device);
}

void add_products(nb::module_& module) {
  module.def("multiply", [](const context& ctx, const matrix& A, const input& x, const output& y) {
    run(A, [&]<class Types>(Types own) {
      using products = typename Types::template of<spla::detail::compiled_products>;
      products::require_valid(ctx, own.view(ctx, A));
      products::multiply(ctx, 1, own.view(ctx, A), own.view(ctx, x), 0, own.view(ctx, y));
    });
  });
  using plan = shared<compiled::plan>;
  nb::class_<plan>(module, "Plan")
      .def("__init__",
           [](plan* self, const context& ctx, const matrix& A) {
             new (self) plan(A, [&]<class Types>(Types own) {
               return typename Types::template of<compiled::plan>(ctx, own.view(ctx, A));
             });
           })
      .def("update_values",
           [](plan& self, const context& ctx, const matrix& A) {
             self.use([&](auto own, auto& it) { it.update_values(ctx, own.view(ctx, A)); });
           })
      .def("apply",
           [](plan& self, const context& ctx, const input& x, const output& y) {
             self.use([&](auto own, auto& it) { it(ctx, own.view(ctx, x), own.view(ctx, y)); });
           })
      .def("describe", [](plan& self) {
        return self.use([](auto, auto& it) { return text_of(it.describe()); });
      });
}

void add_solver(nb::module_& module) {
  using report = spla::solve_report;
  nb::class_<report>(module, "Report", "How `solve` went.")
      .def_prop_ro("method", [](const report& own) { return spla::name_of(own.method); })
      .def_ro("backward_error", &report::backward_error)
      .def_ro("error_estimate", &report::error_estimate)
      .def_ro("relative_residual", &report::relative_residual)
      .def_ro("is_singular", &report::is_singular)
      .def("__repr__", text_of<report>);
  using solver = shared<compiled::solver>;
  nb::class_<solver>(module, "Solver")
      .def("__init__",
           [](solver* self, const matrix& A, std::size_t limit) {
             new (self) solver(A, [&]<class Types>(Types /*own*/) {
               return typename Types::template of<compiled::solver>({.iteration_limit = limit});
             });
           })
      .def("solve_adjoint",
           [](solver& self, const context& ctx, const input& b, const output& x) {
             self.use([&](auto own, auto& it) {
               it.solve_adjoint(ctx, own.view(ctx, x), own.view(ctx, b));
             });
           })
      .def("solve",
           [](solver& self, const context& ctx, const matrix& A, const input& b, const output& x) {
             return self.use([&](auto own, auto& it) {
               return it.solve(ctx, own.view(ctx, A), own.view(ctx, x), own.view(ctx, b));
             });
           });
}

void add_factors(nb::module_& module) {
  using method = compiled::factor_method;
  nb::enum_<method>(module, "FactorMethod")
      .value("auto", method::automatic)
      .value("cholesky", method::cholesky)
      .value("ldlt", method::ldlt)
      .value("lu", method::lu);
  using factor = shared<compiled::factor>;
  nb::class_<factor>(module, "Factor")
      .def("__init__",
           [](factor* self, const context& ctx, const matrix& A, method wanted) {
             new (self) factor(A, [&]<class Types>(Types own) {
               return typename Types::template of<compiled::factor>(ctx, own.view(ctx, A), wanted);
             });
           })
      .def("refactor",
           [](factor& self, const context& ctx, const matrix& A) {
             self.use([&](auto own, auto& it) { it.refactor(ctx, own.view(ctx, A)); });
           })
      .def("solve",
           [](factor& self, const context& ctx, const input& b, const output& x, bool is_adjoint) {
             self.use([&](auto own, auto& it) {
               if (is_adjoint) return it.solve_adjoint(ctx, own.view(ctx, x), own.view(ctx, b));
               it.solve(ctx, own.view(ctx, x), own.view(ctx, b));
             });
           })
      .def("method",
           [](factor& self) { return self.use([](auto, auto& it) { return it.method(); }); })
      .def("describe", [](factor& self) {
        return self.use([](auto, auto& it) { return text_of(it.describe()); });
      });

  using batch = shared<compiled::batch>;
  nb::class_<batch>(module, "Batch")
      .def("__init__",
           [](batch* self, const context& ctx, const matrix& A, const input& values) {
             new (self) batch(A, [&]<class Types>(Types own) {
               return typename Types::template of<compiled::batch>(ctx, own.view(ctx, A),
                                                                   own.view(ctx, values));
             });
           })
      .def("refactor",
           [](batch& self, const context& ctx, const input& values) {
             self.use([&](auto own, auto& it) { it.refactor(ctx, own.view(ctx, values)); });
           })
      .def("solve", [](batch& self, const context& ctx, const input& b, const output& x) {
        return self.use([&](auto own, auto& it) {
          return it.solve(ctx, own.view(ctx, x), own.view(ctx, b)).failures;
        });
      });
}

void add_multigrid(nb::module_& module) {
  nb::class_<spla::solve_result>(module, "Outcome")
      .def_prop_ro("converged", &spla::solve_result::converged)
      .def_ro("iterations", &spla::solve_result::iterations)
      .def("__repr__", text_of<spla::solve_result>);
  using method = compiled::multigrid_method;
  nb::enum_<method>(module, "MultigridMethod")
      .value("auto", method::automatic)
      .value("aggregation", method::aggregation)
      .value("classical", method::classical);
  using multigrid = shared<compiled::multigrid>;
  nb::class_<multigrid>(module, "Multigrid")
      .def("__init__",
           [](multigrid* self, const context& ctx, const matrix& A, method wanted,
              const std::optional<input>& vectors) {
             new (self) multigrid(A, [&]<class Types>(Types own) {
               using made = typename Types::template of<compiled::multigrid>;
               return vectors ? made(ctx, own.view(ctx, A), own.view(ctx, *vectors))
                              : made(ctx, own.view(ctx, A), wanted);
             });
           })
      .def("update_values",
           [](multigrid& self, const context& ctx, const matrix& A) {
             self.use([&](auto own, auto& it) { it.update_values(ctx, own.view(ctx, A)); });
           })
      .def("apply",
           [](multigrid& self, const context& ctx, const input& x, const output& y) {
             self.use([&](auto own, auto& it) { it(ctx, own.view(ctx, x), own.view(ctx, y)); });
           })
      .def("solve",
           [](multigrid& self, const context& ctx, const matrix& A, const input& b, const output& x,
              double tolerance, std::size_t limit) {
             return self.use([&](auto own, auto& it) {
               it(ctx, own.view(ctx, b), own.view(ctx, x));  // the first guess
               return it.solve(ctx, own.view(ctx, A), own.view(ctx, x), own.view(ctx, b), tolerance,
                               limit);
             });
           })
      .def("method",
           [](multigrid& self) { return self.use([](auto, auto& it) { return it.method(); }); })
      .def("describe", [](multigrid& self) {
        return self.use([](auto, auto& it) { return text_of(it.describe()); });
      });
}

void add_eigensolver(nb::module_& module) {
  using compiled::spectrum;
  nb::enum_<spectrum>(module, "Spectrum")
      .value("largest", spectrum::largest)
      .value("smallest", spectrum::smallest)
      .value("largest_modulus", spectrum::largest_modulus)
      .value("nearest", spectrum::nearest)
      .value("smallest_by_multigrid", spectrum::smallest_by_multigrid);
  using count = std::optional<std::size_t>;
  nb::class_<compiled::eigen_options>(module, "EigenOptions")
      .def(nb::init<spectrum, double, std::optional<double>, count, count>());
  nb::class_<compiled::eigen_result, spla::solve_result>(module, "Eigenvalues")
      .def_ro("values", &compiled::eigen_result::values);
  module.def("eigenpairs", [](const context& ctx, const matrix& K, const std::optional<matrix>& M,
                              const output& vectors, const compiled::eigen_options& options) {
    return run(K, [&]<class Types>(Types own) {
      return Types::template of<spla::detail::compiled_eigensolver>::find(
          ctx, own.view(ctx, K), M ? std::make_optional(own.view(ctx, *M)) : std::nullopt,
          own.view(ctx, vectors), options);
    });
  });
}

}  // namespace
}  // namespace spla_python

NB_MODULE(_core, module) {
  using namespace spla_python;
  nb::set_leak_warnings(false);  // PyTorch and CuPy keep objects past the end of the interpreter
  nb::register_exception_translator(translate);
#if defined(_OPENMP)
  // A forked child would wait for ever for its parent's OpenMP threads.
  ::pthread_atfork(nullptr, nullptr, [] { omp_set_num_threads(1); });
#endif
  nb::enum_<numerical_cause>(module, "Cause")
      .value("not_finite", numerical_cause::not_finite)
      .value("not_hermitian", numerical_cause::not_hermitian)
      .value("not_positive_definite", numerical_cause::not_positive_definite)
      .value("singular", numerical_cause::singular)
      .value("no_convergence", numerical_cause::no_convergence)
      .value("overflow", numerical_cause::overflow)
      .value("inconsistent", numerical_cause::inconsistent);
  add_operands(module);
  add_products(module);
  add_solver(module);
  add_factors(module);
  add_multigrid(module);
  add_eigensolver(module);
}
