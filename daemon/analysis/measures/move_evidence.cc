#include "daemon/analysis/measures/move_evidence.h"

#include <vector>

namespace tracectl {

void MoveEvidence(v1::Evidence& from, v1::Evidence* to) {
  const google::protobuf::Reflection& reflection = *v1::Evidence::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(from, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    std::vector<google::protobuf::Message*> items(reflection.FieldSize(from, field));
    for (size_t i = items.size(); i-- > 0;) items[i] = reflection.ReleaseLast(&from, field);
    for (google::protobuf::Message* item : items) reflection.AddAllocatedMessage(to, field, item);
  }
}

}  // namespace tracectl
