#include "daemon/formats/log/progress/table.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/log/text/log_limits.h"
#include "daemon/formats/log/text/printed_number.h"

namespace tracectl {

void ProgressTable::ReadHeader(absl::string_view line, Glossary& glossary) {
  if (line.size() > kMaxQuotedLineBytes) return;
  SplitIntoCells(line, &cells_);
  // A sentence is no header. One begins with its step or epoch, perhaps after a bar and a time.
  constexpr size_t kLeadingCells = 4;
  const auto is_position = [&](absl::string_view cell) {
    if (!glossary.HasCue(cell)) return false;
    const Meaning meaning = glossary.Find(cell).meaning;
    return meaning == Meaning::kStep || meaning == Meaning::kEpoch;
  };
  if (std::ranges::none_of(std::span(cells_).first(std::min(cells_.size(), kLeadingCells)),
                           is_position))
    return;
  log_state::Table table;
  bool has_loss = false;
  for (size_t i = 0; i < cells_.size(); ++i) {
    absl::string_view cell = cells_[i];
    // "Train Loss" is one column, though spaces part the others.
    if (i + 1 < cells_.size() && cells_[i + 1].data() == cell.end() + 1 && *cell.end() == ' ' &&
        glossary.Find(cell).opens_part) {
      cell = {cell.data(), cell.size() + 1 + cells_[++i].size()};
    }
    const Meaning meaning = glossary.Find(cell).meaning;
    has_loss |= meaning >= Meaning::kLoss && meaning <= Meaning::kLossColumn;
    table.add_columns(absl::StrCat(cell, meaning == Meaning::kLossColumn ? " loss" : ""));
  }
  if (has_loss) state_ = std::move(table);
}

absl::string_view ProgressTable::SpellOut(absl::string_view line) {
  const size_t columns = state_.columns_size();
  if (columns == 0 || !BeginsLikeRow(line)) return {};
  SplitIntoCells(line, &cells_);
  // A row may be the title of a bar.
  const bool has_bar = cells_.size() > columns && absl::EndsWith(cells_[columns - 1], ":");
  if (cells_.size() != columns && !has_bar) return {};
  spelt_.clear();
  size_t words = 0;
  for (size_t i = 0; i < columns; ++i) {
    if (cells_[i].empty()) continue;
    if (ParsePrintedNumber(cells_[i]) || (has_bar && i == columns - 1)) {
      absl::StrAppend(&spelt_, state_.columns(i), "=", cells_[i], ", ");
    } else {
      ++words;  // "No log", "-"
    }
  }
  if (has_bar) absl::StrAppend(&spelt_, line.substr(cells_[columns].data() - line.data()));
  return words * 3 <= columns ? spelt_ : absl::string_view();
}

}  // namespace tracectl
