#include "daemon/sql/packed_rows.h"

#include "google/protobuf/io/coded_stream.h"

namespace tracectl {
namespace {

constexpr uint8_t kListedTextTag = 4;

void AppendTagged(uint8_t tag, uint64_t number, std::string* out) {
  std::array<uint8_t, 11> bytes = {tag};
  const uint8_t* end =
      google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(number, &bytes[1]);
  out->append(reinterpret_cast<const char*>(bytes.data()), end - bytes.data());
}

bool TakeVarint(absl::string_view* bytes, uint64_t* number) {
  for (int shift = 0; shift < 64 && !bytes->empty(); shift += 7) {
    const uint8_t byte = bytes->front();
    bytes->remove_prefix(1);
    *number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

}  // namespace

void RowPacker::Append(RowCursor& row, absl::Span<const int> columns, std::string* out) {
  for (const int column : columns) {
    const Datum datum = row.Get(static_cast<TableColumn>(column));
    if (datum.type == Datum::kNull) {
      out->push_back(Datum::kNull);
    } else if (datum.type != Datum::kText) {
      AppendTagged(datum.type, datum.bits, out);
    } else if (!datum.lasting) {
      AppendTagged(Datum::kText, datum.text.size(), out);
      out->append(datum.text.data(), datum.text.size());
    } else {
      const auto [listed, added] =
          indexes_.try_emplace({datum.text.data(), datum.text.size()}, texts_.size());
      if (added) texts_.push_back(datum);
      AppendTagged(kListedTextTag, listed->second, out);
    }
  }
}

bool UnpackedRow::Read(absl::Span<const int> columns, std::span<const Datum> texts,
                       absl::string_view* bytes) {
  for (const int column : columns) {
    if (bytes->empty()) return false;
    const uint8_t tag = bytes->front();
    bytes->remove_prefix(1);
    uint64_t number = 0;
    if (tag != Datum::kNull && !TakeVarint(bytes, &number)) return false;
    if (tag < Datum::kText) {
      values_[column] = {.type = Datum::Type{tag}, .bits = static_cast<int64_t>(number)};
    } else if (tag == Datum::kText && number <= bytes->size()) {
      values_[column] = Datum::Text(bytes->substr(0, number));
      bytes->remove_prefix(number);
    } else if (tag == kListedTextTag && number < texts.size()) {
      values_[column] = texts[number];
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace tracectl
