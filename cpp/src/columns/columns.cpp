#include "regnet/columns.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <string>

namespace regnet {
namespace {

// An open hash table of one column's fields. It compares against its own compact copy of them, since their
// first places in the text are too scattered to stay in cache.
class Coder {
 public:
  void add(std::string_view field) {
    const bool repeats = !column.codes.empty() && stored(column.codes.back()) == field;
    column.codes.push_back(repeats ? column.codes.back() : code_of(field));
  }

  CodedColumn column;

 private:
  std::string_view stored(std::size_t code) const {
    return {copies_.data() + starts_[code], starts_[code + 1] - starts_[code]};
  }

  std::int32_t& slot_of(std::string_view field) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = std::hash<std::string_view>{}(field)&mask;
    while (slots_[at] >= 0 && stored(slots_[at]) != field) at = (at + 1) & mask;
    return slots_[at];
  }

  std::int32_t code_of(std::string_view field) {
    std::int32_t& slot = slot_of(field);
    if (slot >= 0) return slot;
    const std::int32_t code = slot = static_cast<std::int32_t>(column.fields.size());
    if (code == std::numeric_limits<std::int32_t>::max())
      throw std::length_error("Too many distinct fields.");
    column.fields.push_back(field);
    copies_ += field;
    starts_.push_back(copies_.size());
    if (4 * column.fields.size() > slots_.size()) {
      slots_.assign(4 * slots_.size(), -1);
      for (std::int32_t known = 0; known <= code; ++known) slot_of(stored(known)) = known;
    }
    return code;
  }

  std::string copies_;
  std::vector<std::size_t> starts_{0};
  std::vector<std::int32_t> slots_ = std::vector<std::int32_t>(1024, -1);
};

// Removes and returns the text up to the next `end`.
std::string_view take(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace

std::vector<CodedColumn> code_columns(std::string_view text, Index n_columns, Team& team) {
  std::vector<Coder> coders(n_columns);
  for (Index number = 0; !text.empty(); ++number) {
    if (number % 65536 == 0) team.checkpoint();
    std::string_view line = take(text, '\n');
    if (line.find_first_not_of(" \t") == line.npos) continue;
    for (Coder& coder : coders) coder.add(take(line, '\t'));
  }
  std::vector<CodedColumn> columns;
  for (Coder& coder : coders) columns.push_back(std::move(coder.column));
  return columns;
}

}  // namespace regnet
