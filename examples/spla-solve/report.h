// Tells the user what happens: as text while it does, or as one JSON object at the end.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "attempt.h"
#include "choice.h"
#include "description.h"

namespace spla_solve {

enum class exit_status : std::uint8_t { success, unconverged, bad_input, failure };

class report {
  using json = nlohmann::ordered_json;

 public:
  explicit report(bool is_json) : is_json_(is_json) { std::cout.precision(3); }

  // For all ranks but the first.
  void keep_silent() { is_silent_ = true; }

  void help(const std::string& text) {
    record_["status"] = "help";
    record_["help"] = text;
    say(text);
  }

  void matrix(const std::string& path, const description& A, bool knows_diagonal = true) {
    const char* const field = A.is_complex ? "complex" : "real";
    json& own = record_["matrix"];
    own["file"] = path;
    own["rows"] = A.rows;
    own["columns"] = A.cols;
    own["entries"] = A.entries;
    own["field"] = field;
    own["symmetry"] = A.symmetry();
    say("A: ", path, "\n   ", A.rows, " x ", A.cols, ", ", A.entries, " entries, ", field, ", ",
        A.symmetry(), "\n");
    if (!knows_diagonal) return;
    own["diagonal"]["positive"] = A.positive_diagonal;
    own["diagonal"]["negative"] = A.negative_diagonal;
    own["diagonal"]["zero"] = A.zero_diagonal;
    say("   diagonal: ", A.positive_diagonal, " positive, ", A.negative_diagonal, " negative",
        A.is_complex ? " (real parts), " : ", ", A.zero_diagonal, " zero\n");
  }

  // An empty path stands for ones, and an empty name for the host.
  void setting(const std::string& right_side, const std::string& gpu, double tolerance,
               bool aims_at_tolerance) {
    record_["rhs"] = right_side.empty() ? json() : json(right_side);
    record_["space"] = gpu.empty() ? "host" : "device";
    record_["tolerance"] = tolerance;
    say("b: ", right_side.empty() ? "all ones" : right_side, "\nSolving on ",
        gpu.empty() ? "the host" : gpu);
    if (aims_at_tolerance) say(", to a relative residual of ", tolerance);
    say("\n");
  }

  void ranks(int count) {
    record_["ranks"] = count;
    say("Across ", count, " ranks\n");
  }

  void trying(const candidate& next) {
    clear_progress();
    json own;
    own["solver"] = name_of(next.methods.iteration);
    own["preconditioner"] = name_of(next.methods.helper);
    own["why"] = next.why;
    record_["attempts"].push_back(own);
    say("\n", name_of(next.methods.iteration), " + ", name_of(next.methods.helper), ": ", next.why,
        "\n");
  }

  static bool can_show_progress() { return isatty(STDERR_FILENO) != 0; }

  void progress(std::size_t steps, double residual) {
    shows_progress_ = true;
    std::cerr << "\r\033[K   step " << steps << ", residual " << residual << std::flush;
  }

  void tried(const outcome& done) {
    clear_progress();
    json& own = record_["attempts"].back();
    if (done.setup_error) {
      own["reason"] = "setup_failed";
      own["error"] = *done.setup_error;
      say("   cannot be set up: ", *done.setup_error, "\n");
      return;
    }
    own["reason"] = spla::name_of(done.result.reason);
    own["iterations"] = done.result.iterations;
    own["relative_residual"] = done.history.back();
    own["setup_seconds"] = done.setup_seconds;
    own["solve_seconds"] = done.solve_seconds;
    say("   ", done.result.reason, " at step ", done.result.iterations, ", residual ",
        done.history.back(),
        is_least_squares(done.methods.iteration) ? " in the normal equations" : "", " (set-up ",
        done.setup_seconds, " s, solve ", done.solve_seconds, " s)\n");
  }

  // Of the best x, whose |b - A x| / |b| is `residual`.
  void verdict(bool converged, bool is_fit, double residual) {
    record_["status"] = converged ? "converged" : "unconverged";
    record_["least_squares"] = is_fit;
    record_["relative_residual"] = residual;
    say(converged ? "\nConverged" : "\nNOT CONVERGED", is_fit ? " (least squares)" : "",
        ": |b - A x| / |b| = ", residual, "\n");
  }

  void accuracy(const spla::solve_report& found) {
    record_["backward_error"] = found.backward_error;
    record_["error_estimate"] = found.error_estimate;
    record_["singular"] = found.is_singular;
    say("Backward error ", found.backward_error, "; the error of x is about ", found.error_estimate,
        " of its size\n");
    if (found.is_singular) note("A lacks full rank, so x is one solution of many.");
  }

  void note(const std::string& text) {
    record_["notes"].push_back(text);
    say(text, "\n");
  }

  void wrote(const char* what, const std::string& path) {
    record_["written"][what] = path;
    say("Wrote the ", what, " to ", path, "\n");
  }

  exit_status error(exit_status status, const std::string& message) {
    clear_progress();
    record_["status"] = status == exit_status::bad_input ? "bad_input" : "failure";
    record_["error"] = message;
    if (!is_json_ && !is_silent_) std::cerr << "spla-solve: " << message << '\n';
    return status;
  }

  // Returns whether the report has reached its reader.
  [[nodiscard]] bool finish() const {
    // A file's name need not be UTF-8.
    if (is_json_ && !is_silent_)
      std::cout << record_.dump(2, ' ', false, json::error_handler_t::replace) << '\n';
    return static_cast<bool>(std::cout.flush());
  }

 private:
  template <class... Parts>
  void say(const Parts&... parts) const {
    if (!is_json_ && !is_silent_) (std::cout << ... << parts) << std::flush;
  }

  void clear_progress() {
    if (shows_progress_) std::cerr << "\r\033[K";
    shows_progress_ = false;
  }

  bool is_json_;
  bool is_silent_ = false;
  bool shows_progress_ = false;
  json record_{{"status", nullptr}};
};

}  // namespace spla_solve
