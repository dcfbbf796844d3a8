// The rows of a table as tab-separated text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "regnet/team.hpp"

namespace regnet {

// Reals, which are written as by "%.7g"; or integers; or, with `texts`, places in that list.
struct TableColumn {
  const double* reals = nullptr;
  const std::int64_t* integers = nullptr;
  const std::vector<std::string>* texts = nullptr;
};

// Each row ends with a newline. A place outside its list throws std::out_of_range.
std::string table_text(const std::vector<TableColumn>& columns, Index n_rows);

}  // namespace regnet
