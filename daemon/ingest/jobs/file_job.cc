#include "daemon/ingest/jobs/file_job.h"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/ingest/adoption.h"
#include "daemon/ingest/files/file_names.h"
#include "util/status_macros.h"
#include "util/system/directory.h"
#include "util/system/steady_clock.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr absl::Duration kRetryFailureAfter = absl::Seconds(1);
constexpr int kListingTries = 10;

// Of two watches that cover a file, whether `a` names it less closely.
bool IsWider(const Offer& a, const Offer& b) {
  const auto key = [](const Origin& origin) {
    return std::tuple(!origin.watch->once, origin.root.size(), !origin.watch->run.empty(),
                      origin.watch->path);
  };
  return key(a.place.origin) < key(b.place.origin);
}

std::string TraceName(absl::string_view file_name) {
  return std::string(WithoutGzipSuffix(file_name));
}

}  // namespace

FileJob::FileJob(IngestContext* context, FamilyKey family, uint64_t device)
    : Job(family.path, device),
      context_(context),
      family_(std::move(family)),
      logs_(std::string(SplitPath(family_.path).second)) {}

FileJob::~FileJob() { context_->RemoveJob(family_); }

std::optional<FileJob::Loan> FileJob::Borrow(std::shared_ptr<FileJob> job) {
  std::unique_lock lock(job->running_, std::chrono::milliseconds(50));
  if (!lock) return std::nullopt;
  job->Unload(/*watched=*/true);
  job->RequestSurvey();
  job->context_->scheduler().Wake(job);
  return Loan{std::move(job), std::move(lock)};
}

void FileJob::Loan::LookAgain() const {
  job->done_once_.reset();
  job->context_->NoteSetback();
}

void FileJob::SetOffer(const void* offerer, std::optional<Offer> offer) {
  const absl::MutexLock lock(&mu_);
  if (offer) {
    offers_[offerer] = *std::move(offer);
  } else {
    offers_.erase(offerer);
  }
  RequestSurvey();
}

bool FileJob::has_offer() const {
  const absl::MutexLock lock(&mu_);
  return !offers_.empty();
}

void FileJob::RequestSurvey() { survey_requested_ = true; }

std::optional<Offer> FileJob::MergedOffer() const {
  const absl::MutexLock lock(&mu_);
  std::optional<Offer> merged;
  for (const auto& [offerer, offer] : offers_) {
    if (!merged) merged = offer;
    if (IsWider(*merged, offer)) merged->place = offer.place;
    if (offers_.size() > 1) merged->names.insert(offer.names.begin(), offer.names.end());
    merged->closed &= offer.closed;
  }
  return merged;
}

Next FileJob::Run(const Turn& turn) {
  const std::scoped_lock lock(running_);
  const SteadyTime began = SteadyNow();
  const bool survey = survey_requested_.exchange(false);
  const std::optional<Offer> offer = MergedOffer();
  Load();
  if (!offer) {
    Unload(/*watched=*/false);
    members_.clear();
    notices_.clear();
    return {};
  }
  Assignment assignment{context_->settings(), offer->place.origin.watch, offer->names};
  if (done_once_ == assignment) return {};

  Visit visit{*context_, family_, offer->place, turn, *assignment.settings};
  const absl::Status status = ReadFiles(visit, *offer, survey);
  UpdateNotices(visit, status);
  if (!status.ok() && !visit.once()) visit.PollWithin(kRetryFailureAfter);
  if (!status.ok() || visit.next.again) {
    RequestSurvey();
  } else if (visit.once()) {
    done_once_ = std::move(assignment);
  }
  visit.next.workload = logs_.empty() ? Workload::kScan : Workload::kLiveLog;
  visit.next.rest = RestAfter(SteadyNow() - began);
  return visit.next;
}

absl::Status FileJob::ReadFiles(Visit& visit, const Offer& offer, bool survey) {
  ASSIGN_OR_RETURN(const UniqueFd directory, offer.place.folder.Open());
  visit.directory = directory.get();
  if (!survey && !visit.turn.urgent() && traces_.empty() && logs_.ReadOn(visit)) {
    return absl::OkStatus();
  }
  return Survey(visit, offer);
}

// A busy log is read in batches, and a checkpoint that is being saved is hardly looked at.
absl::Duration FileJob::RestAfter(absl::Duration work) const {
  const bool may_be_log = !logs_.empty() || std::ranges::all_of(members_, [](const auto& member) {
    return member.second.kind.type == FileKind::Type::kEmpty;
  });
  return may_be_log ? std::min(work + absl::Milliseconds(2), absl::Milliseconds(50))
                    : absl::Milliseconds(100);
}

void FileJob::Load() {
  if (std::exchange(loaded_, true)) return;
  for (const uint64_t id : context_->registry().SourcesOf(family_)) {
    std::optional<ResumedSource> source = context_->registry().Resume(id);
    if (!source) continue;
    if (source->update.info.format == SourceFormat::kLog) {
      logs_.Load(*std::move(source));
    } else {
      const std::string name = TraceName(SplitPath(source->state.parts(0).path()).second);
      traces_.emplace(name, *std::move(source));
    }
  }
}

void FileJob::Unload(bool watched) {
  logs_.Unload(*context_, watched);
  for (auto& [name, trace] : traces_) trace.Leave(*context_);
  traces_.clear();
  loaded_ = false;
}

absl::Status FileJob::Survey(Visit& visit, const Offer& offer) {
  RETURN_IF_ERROR(
      logs_.Survey(visit, [&](bool list_again) -> absl::StatusOr<std::vector<TextFile>> {
        RETURN_IF_ERROR(list_again ? FindSteadyMembers(visit, offer)
                                   : FindMembers(visit, offer, /*list_again=*/false));
        return FilesOfType(visit, FileKind::Type::kLog);
      }));
  absl::Status status = UpdateTraces(visit);
  if (!absl::IsAborted(status)) return status;
  visit.next.again = Workload::kScan;
  return absl::OkStatus();
}

// A file that is renamed between being listed and being examined would be missed. Other files may
// keep the directory changing for good, so only a few tries are made.
absl::Status FileJob::FindSteadyMembers(const Visit& visit, const Offer& offer) {
  for (int tries = 0; tries < kListingTries; ++tries) {
    ASSIGN_OR_RETURN(const FileStamp before, StampAt(visit.directory, "."));
    RETURN_IF_ERROR(FindMembers(visit, offer, /*list_again=*/true));
    ASSIGN_OR_RETURN(const FileStamp after, StampAt(visit.directory, "."));
    if (before == after) break;
  }
  return absl::OkStatus();
}

absl::Status FileJob::FindMembers(const Visit& visit, const Offer& offer, bool list_again) {
  std::set<std::string> names = offer.names;
  if (!offer.closed) {
    for (const auto& [name, member] : members_) names.insert(name);
    names.emplace(visit.base());
  }
  if (list_again && !offer.closed) {
    // A directory that may be entered but not listed still has the files that were named.
    for (std::string& name : ListDirectory(visit.directory).value_or(std::vector<std::string>())) {
      if (RotationStem(name) == visit.base() || WithoutGzipSuffix(name) == visit.base()) {
        names.insert(std::move(name));
      }
    }
  }
  std::map<std::string, Member> members;
  for (const std::string& name : names) {
    absl::StatusOr<Member> member = Examine(visit, name);
    if (absl::IsNotFound(member.status())) continue;
    RETURN_IF_ERROR(member.status());
    if (!member->stamp.directory()) members.emplace(name, *std::move(member));
  }
  members_ = std::move(members);
  return absl::OkStatus();
}

absl::StatusOr<FileJob::Member> FileJob::Examine(const Visit& visit,
                                                 const std::string& name) const {
  ASSIGN_OR_RETURN(const FileStamp stamp, StampAt(visit.directory, name));
  const auto known = members_.find(name);
  if (known != members_.end() && known->second.stamp == stamp && !known->second.unreadable) {
    return known->second;
  }
  absl::StatusOr<FileKind> kind = Sniff(
      visit.directory, name, stamp, {.named = visit.place.origin.named, .was_log = !logs_.empty()});
  if (absl::IsPermissionDenied(kind.status())) {
    const std::string reason =
        absl::StrCat(kind.status().message(),
                     "; let the user that runs tracectld read it, with chmod or setfacl");
    return Member{.stamp = stamp, .kind = {.reason = reason}, .unreadable = true};
  }
  RETURN_IF_ERROR(kind.status());
  return Member{stamp, *std::move(kind)};
}

std::vector<TextFile> FileJob::FilesOfType(const Visit& visit, FileKind::Type type) const {
  std::vector<TextFile> files;
  for (const auto& [name, member] : members_) {
    if (member.kind.type != type) continue;
    files.emplace_back(visit.directory, name, member.stamp, member.kind.gzipped);
  }
  return files;
}

absl::Status FileJob::UpdateTraces(Visit& visit) {
  std::map<std::string, std::vector<TextFile>> twins;
  for (const TextFile& file : FilesOfType(visit, FileKind::Type::kTrace)) {
    twins[TraceName(file.name())].push_back(file);
  }
  std::erase_if(traces_, [&](auto& trace) {
    if (twins.contains(trace.first)) return false;
    // The first bytes of a log can pass for the start of a trace.
    const bool gone = !trace.second.has_events();
    gone ? context_->registry().Erase(trace.second.id()) : trace.second.Leave(*context_);
    return gone;
  });
  for (const auto& [name, files] : twins) {
    const TextFile& file = OriginalOf(files);
    if (!traces_.contains(name)) RETURN_IF_ERROR(AdoptTrace(visit, file));
    RETURN_IF_ERROR(traces_[name].Update(visit, file));
  }
  return absl::OkStatus();
}

absl::Status FileJob::AdoptTrace(const Visit& visit, const TextFile& file) {
  ASSIGN_OR_RETURN(std::optional<ResumedSource> source, Adopt(visit, file, SourceFormat::kTrace));
  if (!source) return absl::OkStatus();
  std::erase_if(traces_, [&](auto& trace) { return trace.second.id() == source->update.info.id; });
  traces_.emplace(TraceName(file.name()), *std::move(source));
  return absl::OkStatus();
}

// Asks for the visit at which the answer may be another.
std::optional<SourceState> FileJob::StateIfUnread(Visit& visit, const std::string& name,
                                                  const Member& member) const {
  const FileKind::Type type = member.kind.type;
  if (type == FileKind::Type::kLog || type == FileKind::Type::kTrace) return std::nullopt;
  if (member.unreadable) {
    // Joining a group makes it readable without any change to the file.
    if (!visit.once()) visit.PollWithin(absl::Minutes(1));
    return SourceState::kRefused;
  }
  // An export in progress looks like one that was killed, except that it does not stay so.
  absl::Duration patience = visit.context.options().provisional_after;
  if (visit.once() || visit.turn.urgent()) patience = absl::ZeroDuration();
  if (IsTemporaryName(name)) patience = kJustWritten;
  const absl::Duration left = patience - member.stamp.Age();
  if (member.kind.disappoints) {
    if (left <= absl::ZeroDuration()) return SourceState::kRefused;
    if (!visit.once()) visit.PollWithin(left);
  }
  // Between two versions, a file is empty for a moment.
  if (type == FileKind::Type::kEmpty && !(logs_.empty() && traces_.empty())) return std::nullopt;
  return visit.place.origin.named ? SourceState::kRefused : SourceState::kSkipped;
}

// Lists the files that are not read, and why.
void FileJob::UpdateNotices(Visit& visit, const absl::Status& failure) {
  std::set<std::string> shown;
  const auto show = [&](const std::string& name, SourceInfo info) {
    visit.Describe(name, info);
    notices_.try_emplace(name, &context_->store(), &context_->registry(), visit.RealPath(name))
        .first->second.Show(std::move(info));
    shown.insert(name);
  };
  if (!failure.ok() && !absl::IsCancelled(failure) && !absl::IsNotFound(failure)) {
    show(std::string(visit.base()),
         {.state = SourceState::kRefused, .message = ToValidUtf8(failure.message())});
  }
  for (const auto& [name, member] : members_) {
    const std::string* original = logs_.OriginalOf(name);
    const std::optional<SourceState> state =
        original != nullptr ? SourceState::kSkipped : StateIfUnread(visit, name, member);
    if (!state) continue;
    show(name,
         {.state = *state,
          .message = original == nullptr
                         ? member.kind.reason
                         : absl::StrCat("it is a copy of ", *original,
                                        ", whose events count once; name it to read it anyway"),
          .modified_ns = member.stamp.modified_ns,
          .bytes_total = member.stamp.size});
  }
  std::erase_if(notices_, [&](const auto& notice) { return !shown.contains(notice.first); });
}

}  // namespace tracectl
