#pragma once

#include <cstdint>

#include "daemon/model/source_info.h"
#include "daemon/model/track.h"
#include "daemon/store/catalog/records.pb.h"

namespace tracectl {

// Between the model and the messages of records.proto.

stored::Info ToRecord(const SourceInfo& info);
SourceInfo FromRecord(uint64_t id, const stored::Info& record);

stored::Layout ToRecord(const Layout& layout);
Layout FromRecord(const stored::Layout& record);

}  // namespace tracectl
