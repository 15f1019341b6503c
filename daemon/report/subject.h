#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/backend/backend.h"
#include "daemon/model/time.h"
#include "daemon/report/pictures.h"

namespace tracectl {

// The run that a report is about, and the way to ask more of it.
struct ReportSubject {
  // Calls a method of Backend, with the report's filter unless the request has its own.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Ask(absl::StatusOr<Response> (Backend::*method)(const Request&,
                                                                           const Cancellation&),
                               std::type_identity_t<Request> request = {}) const {
    if (!request.has_filter()) *request.mutable_filter() = filter;
    absl::StatusOr<Response> response = (backend->*method)(request, cancellation);
    if (response.ok()) gaps->MergeFrom(response->gaps());
    return response;
  }

  // The filter with only its run, hosts, ranks, sources and range.
  v1::Filter WorkersFilter() const;

  double OffsetOf(int64_t time_ns) const {
    return static_cast<double>(static_cast<__int128>(time_ns) - origin_ns);
  }
  // "1.50s to 2.00s"
  std::string Describe(TimeRange stretch) const;
  // The same for a file whose clock is not the run's, and whose times count from its own start.
  ReportSubject OnClockOf(const Extent& file) const;

  Backend* backend;
  const Cancellation& cancellation;
  const v1::RunSummary& summary;
  v1::Filter filter;  // With only this run.
  TimeRange range;    // The filter's, within the run's extent.
  int64_t origin_ns;  // What times count from, as for --range.
  google::protobuf::RepeatedPtrField<v1::Gap>* gaps;
};

// Each is unset if there is too little to draw.
absl::StatusOr<std::optional<Chart>> ChartStepTimes(const ReportSubject& subject);
absl::StatusOr<std::optional<Chart>> ChartLoss(const ReportSubject& subject);

struct PicturedStretch {
  std::string stretch;  // In words.
  TimelinePicture picture;
};
// A few steps of a few ranks: around `focus` and with its rank, unless that is null.
absl::StatusOr<std::optional<PicturedStretch>> PictureTimeline(const ReportSubject& of_run,
                                                               const v1::Spot* focus);

}  // namespace tracectl
