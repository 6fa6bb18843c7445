// Refuses, before any work is done, an output that would destroy something or cannot be made.
#pragma once

#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "options.h"

namespace spla_solve {

// Unlike `weakly_canonical`, this follows a link to a file that does not exist yet.
inline std::filesystem::path destination_of(const std::string& name) {
  namespace fs = std::filesystem;
  constexpr int most_links = 40;
  std::error_code failed;
  fs::path path = fs::absolute(name, failed);
  for (int links = 0; links < most_links && fs::is_symlink(path, failed); ++links) {
    path = path.parent_path() / fs::read_symlink(path, failed);
  }
  const fs::path plain = fs::weakly_canonical(path, failed);
  return failed ? path : plain;
}

inline bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored) || destination_of(a) == destination_of(b);
}

// Throws `bad_input`.
inline void check_output_paths(const options& given) {
  std::vector<std::string> taken{given.matrix};
  if (!given.right_side.empty()) taken.push_back(given.right_side);
  for (const auto& path : {given.solution, given.pattern_picture, given.convergence_picture}) {
    if (path.empty()) continue;
    const auto refuse = [&](const std::string& why) {
      throw bad_input(("will not write " + path + ": ").append(why));
    };
    for (const std::string& other : taken) {
      if (is_same_file(path, other)) refuse("it is the same file as " + other);
    }
    if (is_same_file(path, "/dev/stdout")) refuse("the report goes there");
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) refuse("it is a folder");
    if (!std::filesystem::is_directory(destination_of(path).parent_path(), ignored)) {
      refuse("its folder does not exist");
    }
    taken.push_back(path);
  }
}

}  // namespace spla_solve
