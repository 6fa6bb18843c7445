// Draws numbers on a grid as an SVG picture: blue below zero, red above.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace picture {

// A square of numbers, row by row from the bottom. NaN leaves a gap.
struct panel {
  std::string caption;  // plain words and numbers
  int side;
  std::vector<double> values;
};

// For each colour, a path through the runs of cells that have it.
inline std::map<std::string, std::string> paths_of(const panel& grid) {
  constexpr int shades = 8;
  double largest = 0;
  for (const double value : grid.values) largest = std::fmax(largest, std::abs(value));
  const auto colour_at = [&](int i, int j) -> std::string {
    const double value = grid.values[static_cast<std::size_t>(j) * grid.side + i];
    if (std::isnan(value)) return "none";
    const long shade = largest == 0 ? 0 : std::lround(shades * std::abs(value) / largest);
    return std::string(value < 0 && shade != 0 ? "hsl(215,65%," : "hsl(10,65%,") +
           std::to_string(95 - 7 * shade) + "%)";
  };
  std::map<std::string, std::string> paths;
  for (int j = 0; j < grid.side; ++j) {
    for (int first = 0, end = 0; first < grid.side; first = end) {
      while (end < grid.side && colour_at(end, j) == colour_at(first, j)) ++end;
      std::ostringstream run;
      run << 'M' << first << ' ' << grid.side - j << 'h' << end - first;
      paths[colour_at(first, j)] += run.str();
    }
  }
  paths.erase("none");
  return paths;
}

inline void write(const std::string& path, const std::vector<panel>& panels) {
  constexpr int size = 200;
  constexpr int pitch = size + 20;
  const int count = static_cast<int>(panels.size());
  const int across = std::min(count, 3);
  std::ofstream file(path);
  file << R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" << across * pitch << R"(" height=")"
       << (count + across - 1) / across * (pitch + 20)
       << R"(" font-family="sans-serif" font-size="13" shape-rendering="crispEdges">)" << '\n'
       << R"(<rect width="100%" height="100%" fill="white"/>)" << '\n';
  for (int k = 0; k < count; ++k) {
    file << R"(<g transform="translate()" << 10 + k % across * pitch << ' '
         << 25 + k / across * (pitch + 20) << R"-()"><text y="-6">)-" << panels[k].caption
         << R"(</text><g stroke-width="1.05" transform="scale()" << double{size} / panels[k].side
         << ")\">\n";
    for (const auto& [colour, steps] : paths_of(panels[k]))
      file << R"(<path stroke=")" << colour << R"(" d=")" << steps << "\"/>\n";
    file << "</g></g>\n";
  }
  file << "</svg>\n";
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path);
}

}  // namespace picture
