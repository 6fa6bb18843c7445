// Draws the residuals of the attempts as SVG.
#pragma once

#include <spla/io/spy.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "attempt.h"

namespace spla_solve {

// A residual of zero is marked on the bottom edge, and one that is not finite on the top.
class chart {
 public:
  chart(const std::vector<outcome>& attempts, double tolerance, std::string_view title) {
    fit_axes(attempts, tolerance);
    const int height = legend_top + line * static_cast<int>(attempts.size());
    write("<svg xmlns='http://www.w3.org/2000/svg' width='800' height='", height,
          "' viewBox='0 0 800 ", height, "' font-family='sans-serif' font-size='13'>");
    write("<rect width='100%' height='100%' fill='white'/>");
    label(left, top - 18, "font-size='16'", spla::detail::xml_text(title));
    draw_axes();
    if (tolerance > 0) draw_tolerance(tolerance);
    for (std::size_t k = 0; k < attempts.size(); ++k) draw_attempt(attempts[k], k);
    write("</svg>");
  }

  // Replaces the file only once the new one is complete. Throws `spla::io_exception`.
  void save(const std::string& path) const {
    const auto file = spla::detail::open_file_sink("chart: " + path, path);
    file->write(text_.str());
    file->finish();
  }

 private:
  static constexpr int left = 80;
  static constexpr int right = 760;
  static constexpr int top = 44;
  static constexpr int bottom = 404;
  static constexpr int line = 20;
  static constexpr int legend_top = bottom + 64;

  static bool has_logarithm(double value) { return value > 0 && std::isfinite(value); }

  // The least of 1, 2, 5, 10, 20 and so on that cuts the span into at most ten parts.
  static long tick_gap(long span) {
    for (long power = 1;; power *= 10) {
      for (const long gap : {power, 2 * power, 5 * power}) {
        if (span <= 10 * gap) return gap;
      }
    }
  }

  template <class... Parts>
  void write(const Parts&... parts) {
    (text_ << ... << parts) << '\n';
  }

  template <class... Parts>
  void label(double x, double y, std::string_view style, const Parts&... parts) {
    write("<text x='", x, "' y='", y, "' ", style, ">", parts..., "</text>");
  }

  void fit_axes(const std::vector<outcome>& attempts, double tolerance) {
    const auto include = [&](double value) {
      if (!has_logarithm(value)) return;
      lowest_ = std::min(lowest_, std::lround(std::ceil(std::log10(value))) - 1);
      highest_ = std::max(highest_, std::lround(std::floor(std::log10(value))) + 1);
    };
    include(tolerance);
    for (const outcome& attempt : attempts) {
      steps_ = std::max(steps_, static_cast<long>(attempt.history.size()) - 1);
      std::ranges::for_each(attempt.history, include);
    }
  }

  [[nodiscard]] double x_of(long step) const {
    return left + static_cast<double>((right - left) * step) / static_cast<double>(steps_);
  }
  [[nodiscard]] double y_of_decade(double decade) const {
    return top + (bottom - top) * (static_cast<double>(highest_) - decade) /
                     static_cast<double>(highest_ - lowest_);
  }
  [[nodiscard]] double y_of(double value) const {
    if (has_logarithm(value)) return y_of_decade(std::log10(value));
    return value == 0 ? bottom : top;
  }

  void draw_axes() {
    const long decade_gap = tick_gap(highest_ - lowest_);
    for (long decade = lowest_; decade <= highest_; ++decade) {
      if (decade % decade_gap != 0) continue;
      const double y = y_of_decade(static_cast<double>(decade));
      write("<path d='M", left, " ", y, "H", right, "' stroke='#ddd'/>");
      label(left - 8, y + 4, "text-anchor='end'", "1e", decade);
    }
    for (long step = 0; step <= steps_; step += tick_gap(steps_)) {
      write("<path d='M", x_of(step), " ", bottom, "v5' stroke='gray'/>");
      label(x_of(step), bottom + line, "text-anchor='middle'", step);
    }
    write("<path d='M", left, " ", top, "H", right, "V", bottom, "H", left,
          "z' fill='none' stroke='gray'/>");
    label((left + right) / 2.0, bottom + 2 * line, "text-anchor='middle'", "step");
    label(-(top + bottom) / 2.0, line, "text-anchor='middle' transform='rotate(-90)'",
          "relative residual");
  }

  void draw_tolerance(double tolerance) {
    const double y = y_of(tolerance);
    write("<path d='M", left, " ", y, "H", right, "' stroke='black' stroke-dasharray='6 4'/>");
    label(left + 6, y - 5, "", "tolerance ", tolerance);
  }

  // Of the steps that share a column of pixels, only the extremes and the last are drawn.
  void draw_curve(const std::vector<double>& history, std::string_view color) {
    const long stride = steps_ / (right - left) + 1;
    const auto count = static_cast<long>(history.size());
    text_ << "<polyline fill='none' stroke-width='1.5' stroke-linejoin='round' stroke='" << color
          << "' points='";
    for (long first = 0; first < count; first += stride) {
      const auto begin = history.begin() + first;
      const auto end = history.begin() + std::min(first + stride, count);
      const auto [least, most] =
          std::ranges::minmax_element(begin, end, {}, [&](double value) { return y_of(value); });
      std::vector kept{std::min(least, most), std::max(least, most), end - 1};
      kept.erase(std::ranges::unique(kept).begin(), kept.end());
      for (const auto at : kept) text_ << x_of(at - history.begin()) << ',' << y_of(*at) << ' ';
    }
    write("'/>");
  }

  void draw_attempt(const outcome& attempt, std::size_t number) {
    constexpr std::array<std::string_view, 8> colors{"#1f4e8c", "#d55e00", "#009e73", "#cc79a7",
                                                     "#56b4e9", "#e69f00", "#555555", "#7b3294"};
    const std::string_view color = colors.at(number % colors.size());
    const int y = legend_top + line * static_cast<int>(number);
    std::ostringstream ending;
    if (attempt.setup_error) {
      ending << "could not be set up";
    } else {
      const double last = attempt.history.back();
      draw_curve(attempt.history, color);
      write("<circle r='4' cx='", x_of(static_cast<long>(attempt.history.size()) - 1), "' cy='",
            y_of(last), "' stroke='", color, "' fill='", has_logarithm(last) ? color : "white",
            "'/>");
      write("<path d='M", left, " ", y - 4, "h24' stroke-width='3' stroke='", color, "'/>");
      ending << attempt.result.reason << " at step " << attempt.result.iterations;
      if (last == 0) ending << ", residual 0 (on the bottom edge)";
      if (!std::isfinite(last)) ending << ", residual not finite (on the top edge)";
    }
    label(left + 32, y, "", name_of(attempt.methods.iteration), " + ",
          name_of(attempt.methods.helper), ": ", ending.str());
  }

  std::ostringstream text_;
  long lowest_ = -1;  // the decades of the axis
  long highest_ = 1;
  long steps_ = 1;
};

}  // namespace spla_solve
