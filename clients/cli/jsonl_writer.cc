#include <memory>

#include "clients/cli/output_buffer.h"
#include "clients/cli/row_writer.h"
#include "present/tables/json_members.h"

namespace tracectl {
namespace {

class JsonlWriter : public RowWriter {
 public:
  JsonlWriter(const std::vector<OutputColumn>& columns, int fd) : members_(columns), out_(fd) {}

  absl::Status Write(absl::Span<const Cell> row) override {
    out_.text().push_back('{');
    members_.Append(row, &out_.text());
    out_.text().append("}\n");
    return out_.FlushIfFull();
  }

  absl::Status Flush() override { return out_.Flush(); }

 private:
  JsonMembers members_;
  OutputBuffer out_;
};

}  // namespace

std::unique_ptr<RowWriter> NewJsonlWriter(const std::vector<OutputColumn>& columns, int fd) {
  return std::make_unique<JsonlWriter>(columns, fd);
}

}  // namespace tracectl
