#include "daemon/report/subject.h"

#include "absl/strings/str_cat.h"

namespace tracectl {

v1::Filter ReportSubject::WorkersFilter() const {
  v1::Filter workers = filter;
  workers.clear_device();
  workers.clear_kinds();
  workers.clear_categories();
  workers.clear_names();
  workers.clear_tracks();
  workers.clear_min_dur_ns();
  return workers;
}

std::string ReportSubject::Describe(TimeRange stretch) const {
  const double step_ns = (OffsetOf(stretch.end_ns) - OffsetOf(stretch.begin_ns)) / 100;
  return absl::StrCat(FormatTimeTick(OffsetOf(stretch.begin_ns), step_ns), " to ",
                      FormatTimeTick(OffsetOf(stretch.end_ns), step_ns));
}

ReportSubject ReportSubject::OnClockOf(const Extent& file) const {
  ReportSubject own = *this;
  if (!filter.has_range() && !file.empty() && file.last_ns < origin_ns) {
    own.range = {file.first_ns, file.last_ns + 1};
    own.origin_ns = file.first_ns;
  }
  return own;
}

}  // namespace tracectl
