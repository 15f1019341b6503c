#pragma once

namespace tracectl {

// A report opens with this, so that the errors which it quotes are not read as a log's.
inline constexpr char kReportMark[] = "<!-- A report by tracectl. -->\n";

}  // namespace tracectl
