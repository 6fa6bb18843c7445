// Files for tests: the reference data with its tables, and folders to write in.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <system_error>
#include <vector>

namespace test {

// A folder under SPLA_TEST_DATA. The test fails if there is none.
inline std::filesystem::path data_folder(const std::string& name) {
  const char* const root = std::getenv("SPLA_TEST_DATA");
  REQUIRE_MESSAGE(root != nullptr, "set SPLA_TEST_DATA to the folder of reference matrices");
  const std::filesystem::path folder = std::filesystem::path(root != nullptr ? root : "") / name;
  REQUIRE_MESSAGE(std::filesystem::is_directory(folder), folder.string(), " is not a folder");
  return folder;
}

using table_row = std::map<std::string, std::string>;

// A tab-separated table whose first line names the columns.
inline std::vector<table_row> read_table(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<std::string> names;
  std::vector<table_row> rows;
  for (std::string line; std::getline(file, line);) {
    std::istringstream text(line);
    std::vector<std::string> cells;
    for (std::string cell; std::getline(text, cell, '\t');) cells.push_back(cell);
    if (names.empty()) {
      names = cells;
      continue;
    }
    REQUIRE(cells.size() == names.size());
    table_row& row = rows.emplace_back();
    for (std::size_t k = 0; k < names.size(); ++k) row[names[k]] = cells[k];
  }
  REQUIRE_MESSAGE(!rows.empty(), path.string(), " is missing or empty");
  return rows;
}

inline std::string file_bytes(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

// A new, empty folder that is removed with its contents.
class temporary_folder {
 public:
  temporary_folder() {
    std::string name = std::filesystem::temp_directory_path() / "spla-test-XXXXXX";
    REQUIRE(::mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name = "") const { return path_ / name; }

  // Returns the file's path.
  [[nodiscard]] std::string add(const std::string& name, const std::string& bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  [[nodiscard]] std::ptrdiff_t count_files() const {
    return std::distance(std::filesystem::directory_iterator(path_), {});
  }

 private:
  std::filesystem::path path_;
};

}  // namespace test
