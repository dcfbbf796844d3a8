#include "regnet/table_text.hpp"

#include <charconv>
#include <cmath>

namespace regnet {

std::string table_text(const std::vector<TableColumn>& columns, Index n_rows) {
  std::string text;
  char digits[32];
  char* const limit = digits + sizeof digits;
  for (Index row = 0; row < n_rows; ++row) {
    for (const TableColumn& column : columns) {
      if (&column != columns.data()) text += '\t';
      if (column.texts) {
        text += column.texts->at(column.integers[row]);
      } else if (column.integers) {
        text.append(digits, std::to_chars(digits, limit, column.integers[row]).ptr - digits);
      } else if (const double value = column.reals[row]; std::isnan(value)) {
        text += "nan";  // whatever its sign
      } else {
        text.append(digits, std::to_chars(digits, limit, value, std::chars_format::general, 7).ptr - digits);
      }
    }
    text += '\n';
  }
  return text;
}

}  // namespace regnet
