#pragma once

#include <cstdint>
#include <string>

#include "daemon/store/snapshot.h"
#include "tracectl/v1/common.pb.h"
#include "tracectl/v1/events.pb.h"

// Turns the model into the API's messages.

namespace tracectl {

v1::EventKind ToProto(EventKind kind);
v1::Device ToProto(Device device);

// Never empty.
std::string DisplayName(const Track& track);
std::string DisplayName(const Process& process);

// Whether it is a log to which more lines may come soon.
bool IsGrowing(const SourceInfo& source);

void DescribeLabel(Label label, v1::Label* out);
// Sets all but the fields that only ListTracks sets.
void DescribeTrack(const Source& source, uint32_t index, v1::Track* out);

}  // namespace tracectl
