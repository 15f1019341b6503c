#pragma once

#include <string>

#include "daemon/formats/log/time/log_context.h"
#include "daemon/ingest/files/folder.h"
#include "daemon/ingest/visit.h"

namespace tracectl {

// Stands for the rules and the zone that apply. A parser can go on only while it is the same.
std::string LogSettingsOf(const Visit& visit);

// What the parser needs to know of a file besides its text.
LogContext LogContextOf(const Visit& visit, const FileStamp& stamp);

}  // namespace tracectl
