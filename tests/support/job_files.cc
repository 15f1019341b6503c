#include "tests/support/job_files.h"

#include <isa-l/crc.h>

#include <bit>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"

namespace tracectl {
namespace {

template <typename T>
std::string LittleEndian(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string WithChecksum(std::string bytes) {
  const uint32_t crc =
      ~crc32_iscsi(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), ~0U);
  return bytes + LittleEndian<uint32_t>(std::rotr(crc, 15) + 0xa282ead8);
}

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string Field(int number, absl::string_view bytes) {
  return absl::StrCat(Varint(number << 3 | 2), Varint(bytes.size()), bytes);
}

// Like PyTorch's, it writes a text once and then refers to it.
class Pickler {
 public:
  Pickler& Raw(absl::string_view opcodes) {
    absl::StrAppend(&bytes, opcodes);
    return *this;
  }
  Pickler& Text(absl::string_view text) {
    const auto [known, added] = memo_.try_emplace(std::string(text), memo_.size());
    if (added) Raw("X").Raw(LittleEndian<uint32_t>(text.size())).Raw(text);
    return Raw(added ? "r" : "j").Raw(LittleEndian(known->second));
  }
  Pickler& Integer(int64_t value) { return Raw("\x8a\x08").Raw(LittleEndian(value)); }

  std::string bytes = "\x80\x02";

 private:
  std::map<std::string, uint32_t> memo_;
};

}  // namespace

std::string EventRecord(absl::string_view bytes) {
  return WithChecksum(LittleEndian<uint64_t>(bytes.size())) + WithChecksum(std::string(bytes));
}

std::string VersionRecord(double seconds) {
  return EventRecord("\x09" + LittleEndian(seconds) + Field(3, "brain.Event:2"));
}

std::string ScalarRecord(double seconds, int64_t step, absl::string_view tag, float value) {
  return EventRecord("\x09" + LittleEndian(seconds) + "\x10" + Varint(step) +
                     Field(5, Field(1, Field(1, tag) + "\x15" + LittleEndian(value))));
}

std::string PickledDump(const std::vector<RecordedCall>& calls, absl::string_view members) {
  Pickler out;
  out.Raw("}(").Text("version").Text("2.10").Text("pg_config").Raw("}(");
  std::set<std::string> groups;
  for (const RecordedCall& call : calls) groups.insert(call.group);
  for (const std::string& group : groups)
    out.Text(group).Raw("}").Text("ranks").Text(members).Raw("s");
  out.Raw("u").Text("pg_status").Raw("}").Text("0").Raw("}s").Text("entries").Raw("](");
  int64_t time_ns = 1'750'000'000'000'000'000;
  for (const RecordedCall& call : calls) {
    out.Raw("}(").Text("frames").Raw("](");
    for (const char* function : {"all_reduce", "train"}) {
      out.Raw("}(").Text("name").Text(function).Text("filename").Text("train.py");
      out.Text("line").Integer(7).Raw("u");
    }
    out.Raw("e").Text("process_group").Text(call.group).Text("dp").Raw("\x86");
    out.Text("collective_seq_id").Integer(call.sequence).Text("profiling_name").Text(call.name);
    out.Text("time_created_ns").Integer(time_ns += 1'000'000);
    out.Text("input_sizes").Raw("]]").Integer(call.elements).Raw("aa");
    out.Text("input_dtypes").Raw("]").Text("Float").Raw("a");
    out.Text("time_discovered_completed_ns").Raw("N");
    out.Text("retired").Raw(call.retired ? "\x88" : "\x89").Raw("u");
  }
  return out.Raw("eu.").bytes;
}

}  // namespace tracectl
