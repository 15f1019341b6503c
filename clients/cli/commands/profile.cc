// Asks the probes of a running job for a profile, through the files that docs/sample-format.md
// describes, since a job's nodes need share nothing else with us.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "clients/cli/commands.h"
#include "clients/cli/terminal.h"
#include "clients/common/run_directory.h"
#include "clients/common/shell_command.h"
#include "util/status_macros.h"
#include "util/system/file.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

constexpr absl::Duration kRollCallTimeout = absl::Seconds(10);
// An answer is up to a second old, and the plan takes up to two more to reach a rank.
constexpr int64_t kNoticeUs = 5'000'000;

// One process's part in a profile.
struct ProfiledRank {
  int32_t rank = -1;  // -1 if it has none.
  int32_t world_size = 1;
  int32_t step = 0;
  int64_t step_us = 0;  // The shortest of late.
  std::string trace;    // Within the run, once it is done.
  std::string failure;

  bool has_finished() const { return !trace.empty() || !failure.empty(); }
};

using ProfiledRanks = std::map<std::string, ProfiledRank>;  // By host, pid and start.

void ReadProfileAnswer(absl::string_view answer, ProfiledRank& rank) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(answer, absl::MaxSplits(' ', 1));
  if (parts.first == "done") rank.trace = std::string(parts.second);
  if (parts.first == "failed") rank.failure = std::string(parts.second);
  if (parts.first != "ready") return;
  const std::vector<absl::string_view> words = absl::StrSplit(parts.second, ' ');
  if (words.size() != 4 || !absl::SimpleAtoi(words[0], &rank.rank) ||
      !absl::SimpleAtoi(words[1], &rank.world_size) || !absl::SimpleAtoi(words[2], &rank.step) ||
      !absl::SimpleAtoi(words[3], &rank.step_us)) {
    rank.failure = "its answer is damaged";
  }
}

// Reads the answers in `directory` into `ranks` until `enough`, or until `timeout`.
void AwaitProfileAnswers(const std::string& directory, absl::Duration timeout, ProfiledRanks& ranks,
                         absl::FunctionRef<bool()> enough) {
  for (const absl::Time deadline = absl::Now() + timeout; !enough() && absl::Now() < deadline;) {
    absl::SleepFor(absl::Milliseconds(250));
    std::error_code error;
    for (const auto& file : std::filesystem::directory_iterator(directory, error)) {
      if (file.path().extension() != ".answer") continue;
      const std::string name = file.path().stem().string().substr(1);
      const absl::StatusOr<std::string> answer = ReadWholeFile(file.path(), 64 << 10);
      if (answer.ok()) ReadProfileAnswer(*answer, ranks[name]);
    }
  }
}

int64_t WorldSizeOf(const ProfiledRanks& ranks) {
  int32_t size = 1;
  for (const auto& [name, rank] : ranks) size = std::max(size, rank.world_size);
  return size;
}

// The first step that no rank can have begun by the time that it hears of the plan.
int64_t FirstCommonStep(const ProfiledRanks& ranks) {
  int64_t first = 0;
  for (const auto& [name, rank] : ranks) {
    first =
        std::max(first, int64_t{rank.step} + 2 + kNoticeUs / std::max<int64_t>(rank.step_us, 1));
  }
  return first;
}

class ProfileCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("DIR", directory_, "The directory of 'tracectl run' (default: the latest)");
    app.add_option("--steps", steps_, "How many steps each rank records (default: 3)")
        ->type_name("N")
        ->transform(WholeNumber(1, 1000));
    app.add_option("--timeout", timeout_ns_, "How long to wait for the traces (default: 10m)")
        ->type_name("DURATION")
        ->transform(DurationInNs());
  }

  std::string Examples() const override {
    return R"(The job must have been started with 'tracectl run'. It runs slower for these steps.

Examples:
  tracectl profile --steps 3
  tracectl profile ~/runs/gpt --steps 5 && tracectl breakdown ~/runs/gpt
)";
  }

  absl::Status Run(CommandContext& context) override {
    if (directory_.empty()) {
      ASSIGN_OR_RETURN(directory_, LatestRunDirectory());
    }
    RETURN_IF_ERROR(LockRequestFile());
    const std::string id = absl::FormatTime("%Y%m%d%H%M%S", absl::Now(), absl::UTCTimeZone());
    const std::string answers = absl::StrCat(directory_, "/", kProfileDirectory, "/", id);
    std::error_code error;
    std::filesystem::create_directory(answers, error);
    if (error) return absl::UnavailableError(absl::StrCat(answers, ": ", error.message()));
    absl::Cleanup remove_answers = [&] { std::filesystem::remove_all(answers, error); };

    ProfiledRanks ranks;
    RETURN_IF_ERROR(Request(id));
    AwaitProfileAnswers(answers, kRollCallTimeout, ranks,
                        [&] { return std::ssize(ranks) >= WorldSizeOf(ranks); });
    if (ranks.empty()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "no rank answered in ", directory_,
          "; the job must be running, and have taken two steps of a PyTorch optimizer"));
    }

    const int64_t first = FirstCommonStep(ranks);
    RETURN_IF_ERROR(Request(absl::StrCat(id, " ", first, " ", steps_)));
    {
      ProgressLine progress;
      AwaitProfileAnswers(answers, absl::Nanoseconds(timeout_ns_), ranks, [&] {
        const int64_t left = std::ranges::count_if(
            ranks, [](const auto& entry) { return !entry.second.has_finished(); });
        progress.Show(absl::StrCat("Waiting for ", CountOf(left, "rank"), " to record steps ",
                                   first, " to ", first + steps_ - 1));
        return left == 0;
      });
    }
    return Report(ranks, context);
  }

 private:
  std::string RequestPath() const { return absl::StrCat(directory_, "/", kProfileRequestFile); }

  absl::Status LockRequestFile() {
    lock_ = UniqueFd(open(RequestPath().c_str(), O_RDWR | O_CLOEXEC));
    if (!lock_.valid() && (errno == ENOENT || errno == ENOTDIR)) {
      return absl::NotFoundError(absl::StrCat(
          directory_, " is not the directory of a job that was started with 'tracectl run'"));
    }
    if (!lock_.valid()) return ErrnoStatus(RequestPath());
    // Some shared file systems have no locks, and there we go without.
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      return absl::UnavailableError("another 'tracectl profile' is at work on " + directory_);
    }
    return absl::OkStatus();
  }

  absl::Status Request(absl::string_view text) const {
    const UniqueFd file(open(RequestPath().c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
    return file.valid() ? WriteAll(file.get(), text, RequestPath()) : ErrnoStatus(RequestPath());
  }

  absl::Status Report(const ProfiledRanks& ranks, CommandContext& context) const {
    int64_t traces = 0;
    std::filesystem::path folder;
    for (const auto& [name, rank] : ranks) {
      if (!rank.trace.empty()) {
        ++traces;
        folder = (std::filesystem::path(directory_) / rank.trace).parent_path();
        continue;
      }
      context.ReportError(absl::StrCat(
          rank.rank < 0 ? name : absl::StrCat("rank ", rank.rank), ": ",
          rank.has_finished() ? rank.failure
                              : "no trace in time; ask 'tracectl why', or raise --timeout"));
    }
    if (const int64_t absent = WorldSizeOf(ranks) - std::ssize(ranks); absent > 0) {
      context.ReportError(absl::StrCat(CountOf(absent, "rank"),
                                       " did not answer; all nodes must "
                                       "see ",
                                       directory_));
    }
    if (traces > 0) {
      PrintNote(absl::StrCat("Saved ", CountOf(traces, "trace"), " of ", CountOf(steps_, "step"),
                             " in ", folder.string()));
      std::string run;
      AppendPath(directory_, &run);
      PrintNote(absl::StrCat("Next, try 'tracectl summary", run, "' or 'tracectl view", run, "'."));
    }
    return absl::OkStatus();
  }

  std::string directory_;
  int64_t steps_ = 3;
  int64_t timeout_ns_ = absl::ToInt64Nanoseconds(absl::Minutes(10));
  UniqueFd lock_;
};

}  // namespace

std::unique_ptr<Command> NewProfileCommand() { return std::make_unique<ProfileCommand>(); }

}  // namespace tracectl
