// Tab-separated text whose fields repeat, such as a list of edges, as codes of its distinct fields.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "regnet/team.hpp"

namespace regnet {

struct CodedColumn {
  std::vector<std::int32_t> codes;       // for each row, its field's place in `fields`
  std::vector<std::string_view> fields;  // in order of first appearance; they point into the text
};

// The first n_columns columns. Blank lines are skipped, and a field that a line lacks is empty.
std::vector<CodedColumn> code_columns(std::string_view text, Index n_columns, Team& team);

}  // namespace regnet
