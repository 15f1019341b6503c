#include "tests/bench/generators.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"

namespace tracectl {
namespace {

constexpr int64_t kLogStartMs = 1'767'225'600'000;

constexpr std::array<absl::string_view, 8> kOperators = {
    "linear", "addmm", "layer_norm", "gelu", "softmax", "copy_", "transpose", "dropout"};

constexpr absl::string_view kCollectiveArgs =
    R"(, "Collective name": "allreduce", "In msg nelems": 524288, "Group size": 8, )"
    R"("dtype": "Float", "Process Group Name": "0")";

// A number below `limit` that looks random, and depends only on `index` and `salt`.
int64_t Noise(int64_t index, int salt, int64_t limit) {
  uint64_t mixed = (index * 16 + salt + 1) * 0x9E3779B97F4A7C15ULL;
  mixed = (mixed ^ (mixed >> 31)) * 0xBF58476D1CE4E5B9ULL;
  return (mixed >> 20) % limit;
}

std::string Microseconds(int64_t ns) {
  return absl::StrCat(ns / 1000, ".", absl::Dec(ns % 1000, absl::kZeroPad3));
}

// One operator in Kineto's layout, with all that the profiler records around it.
class KinetoOperator {
 public:
  KinetoOperator(int64_t index, std::string* out) : index_(index), out_(out) {}

  void Append() {
    const absl::string_view op = kOperators[index_ % kOperators.size()];
    for (int depth = 0; depth < 2; ++depth) {
      Slice("python_function",
            absl::StrCat("torch/nn/modules/", op, ".py(", 40 + index_ % 96 + depth, "): forward"),
            absl::StrCat(R"("Python parent id": )", 2 * index_ + depth, R"(, "Python id": )",
                         2 * index_ + depth + 1, R"(, "Ev Idx": )", 5 * index_ + depth));
    }
    for (const absl::string_view name : {op, absl::string_view("empty_strided")}) {
      Slice("cpu_op", absl::StrCat("aten::", name), OperatorArgs());
    }
    if (index_ % 4 != 0) Memory();
    if (index_ % 3 == 0) Launch(op);
  }

 private:
  // Returns its start. Each lies inside the one before.
  int64_t Slice(absl::string_view category, absl::string_view name, absl::string_view args,
                absl::string_view thread = R"("pid": 644, "tid": 644)") {
    const int64_t start_ns = start_ns_ + depth_ * 5000 + Noise(index_, depth_, 2000);
    const int64_t dur_ns = 90'000 - depth_ * 12'000 + Noise(index_, 8 + depth_, 2000);
    ++depth_;
    absl::StrAppend(out_, "  {\n    \"ph\": \"X\", \"cat\": \"", category, R"(", "name": ")", name,
                    "\", ", thread, ",\n    \"ts\": ", Microseconds(start_ns),
                    ", \"dur\": ", Microseconds(dur_ns), ",\n    \"args\": {\n      ", args,
                    "\n    }\n  },\n");
    return start_ns;
  }

  std::string OperatorArgs() const {
    const int64_t width = 256 << Noise(index_ % 400, depth_, 6);
    return absl::StrCat(R"("External id": )", 2 * index_ + depth_,
                        R"(,"Record function id": 0, "Concrete Inputs": ["", "", "1"], )",
                        R"("Input type": ["float", "float", "Scalar"], "Input Strides": [[)", width,
                        R"(, 1], [1], []], "Input Dims": [[4096, )", width, "], [", width,
                        R"(], []], "Ev Idx": )", 5 * index_ + depth_);
  }

  void Memory() {
    absl::StrAppend(
        out_, "  {\n    ",
        R"("ph": "i", "cat": "cpu_instant_event", "s": "t", "name": "[memory]",)",
        "\n    \"pid\": 644, \"tid\": 644,\n    \"ts\": ", Microseconds(start_ns_ + 30'000),
        ",\n    \"args\": {\n      ", R"("Total Reserved": 8843689984, "Total Allocated": )",
        (8000 + Noise(index_, 15, 400)) << 20, R"(, "Bytes": )", 4096 << index_ % 12,
        R"(, "Device Id": 0, "Device Type": 1, "Addr": )",
        139'889'165'205'504 + (Noise(index_, 14, 200) << 21), R"(, "Ev Idx": )", 5 * index_ + 4,
        "\n    }\n  },\n");
  }

  void Launch(absl::string_view op) {
    const bool communicates = index_ % 300 == 0;
    const std::string ids =
        absl::StrCat(R"("External id": )", 2 * index_, R"(, "correlation": )", index_);
    Flow("s", R"("pid": 644, "tid": 644)", Slice("cuda_runtime", "cudaLaunchKernel", ids));
    const absl::string_view stream = R"("pid": 0, "tid": 7)";
    Flow("f", stream,
         Slice("kernel",
               communicates
                   ? "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
                   : absl::StrCat(
                         "void at::native::vectorized_elementwise_kernel<4, at::native::", op,
                         "_functor<float>, std::array<char*, 3ul> >(int, std::array<char*, 3ul>)"),
               absl::StrCat(ids, R"(, "queued": 0, "device": 0, "context": 1, "stream": 7, )",
                            R"("registers per thread": 32, "shared memory": 0, "grid": [)",
                            64 << index_ % 7, R"(, 1, 1], "block": [128, 1, 1])",
                            communicates ? kCollectiveArgs : ""),
               stream));
  }

  void Flow(absl::string_view phase, absl::string_view thread, int64_t time_ns) {
    absl::StrAppend(out_, "  {\n    \"ph\": \"", phase, R"(", "id": )", index_, ", ", thread,
                    ", \"ts\": ", Microseconds(time_ns), ",\n    ",
                    R"("cat": "ac2g", "name": "ac2g", "bp": "e")", "\n  },\n");
  }

  const int64_t index_;
  std::string* const out_;
  const int64_t start_ns_ = 147'550'000'000'000 + index_ * 100'000;
  int depth_ = 0;
};

// Kineto writes by category, not by time, so each stretch of operators comes in four interleaved
// passes.
void KinetoPiece(int64_t index, std::string* out) {
  constexpr int64_t kPass = 10'000;
  const int64_t within = index % (4 * kPass);
  KinetoOperator(index - within + within % kPass * 4 + within / kPass, out).Append();
}

void OneLinePiece(int64_t index, std::string* out) {
  std::string text;
  KinetoPiece(index, &text);
  for (const char c : text) {
    if (c != '\n' && (c != ' ' || (!out->empty() && absl::ascii_isalnum(out->back())))) *out += c;
  }
}

void DamagedPiece(int64_t index, std::string* out) {
  const size_t begin = out->size();
  KinetoPiece(index, out);
  if (index % 18 == 0) out->insert(out->find("forward", begin), index % 36 == 0 ? "\xE4" : "\"");
  if (index % 180 == 1) out->erase(begin + 100, out->find("  },", begin) - begin - 96);
}

void AppendBareSlice(absl::string_view name, int64_t tid, int64_t ts, int64_t dur,
                     std::string* out) {
  absl::StrAppend(out, R"({"ph":"X","name":")", name, R"(","pid":1,"tid":)", tid, R"(,"ts":)", ts,
                  R"(,"dur":)", dur, "},\n");
}

// Two threads, each with slices three deep.
void TinyPiece(int64_t index, std::string* out) {
  const int64_t depth = index % 3;
  AppendBareSlice(index % 1'000'000 == 1000 ? kRareName : kOperators[Noise(index, 0, 8)],
                  index / 3 % 2, index / kTinyTraceLanes * 100 + depth * 10 + Noise(index, 1, 5),
                  90 - depth * 30 + Noise(index, 2, 5), out);
}

void HugeArgsPiece(int64_t index, std::string* out) {
  absl::StrAppend(out, R"({"ph":"X","name":"batch","pid":1,"tid":1,"ts":)", index * 10,
                  R"(,"dur":9,"args":{"tokens":[0)");
  for (int i = 0; i < 20'000; ++i) absl::StrAppend(out, ", ", Noise(index << 16 | i, 0, 50'000));
  absl::StrAppend(out, "]}},\n");
}

void BeginEndPiece(int64_t index, std::string* out) {
  for (int step = 0; step < 8; ++step) {
    const int depth = step < 4 ? step : 7 - step;
    absl::StrAppend(out, R"({"ph":")", step < 4 ? "B" : "E", R"(","name":")",
                    kOperators[Noise(index, depth, 8)], R"(","pid":1,"tid":)", index % 4,
                    R"(,"ts":)", index * 80 + step * 10 + Noise(index, step, 9),
                    depth == 0 ? absl::StrCat(R"(,"args":{"n)", step, "\":", index, "}") : "",
                    "},\n");
  }
}

std::string LogStamp(int64_t unix_ms, char before_fraction = ',') {
  return absl::StrFormat(
      "%s%c%03d", absl::FormatTime("%F %T", absl::FromUnixMillis(unix_ms), absl::UTCTimeZone()),
      before_fraction, unix_ms % 1000);
}

void AppendNoiseLine(int64_t index, std::string* out) {
  absl::StrAppend(out, "node", index % 4, ":", 4100 + index % 8, ":", 4200 + index % 50,
                  " [0] NCCL INFO Channel ", index % 16, "/0 : ", Noise(index, 0, 64), "[0] -> ",
                  Noise(index, 1, 64), "[1] via P2P/CUMEM/read comm 0x", absl::Hex(index * 4096),
                  " nRanks 64\n");
}

void JobLogPiece(int64_t index, std::string* out) {
  constexpr std::array<absl::string_view, 4> kPhases = {"data_load", "forward", "backward",
                                                        "optimizer"};
  absl::StrAppend(out, LogStamp(kLogStartMs + index * 40 + Noise(index, 0, 30)), " [INFO] step ",
                  index / 8, " ", kPhases[index / 2 % 4], index % 2 == 0 ? " start\n" : " end\n");
  AppendNoiseLine(index, out);
}

void MegatronPiece(int64_t index, std::string* out) {
  absl::StrAppendFormat(
      out,
      " [%s000] iteration %8d/ 9000000 | consumed samples: %12d | elapsed time per iteration (ms): "
      "%.1f | throughput per GPU (TFLOP/s/GPU): 302.1 | learning rate: 3.000000E-04 | global batch "
      "size:   256 | lm loss: %.6E | loss scale: 1.0 | grad norm: %.3f | number of skipped "
      "iterations:   0 | number of nan iterations:   0 |\n",
      LogStamp(kLogStartMs + index * 1400, '.'), index + 1, 256 * (index + 1),
      1380 + Noise(index, 0, 100) / 10.0, 3 + Noise(index, 1, 1000) / 1e4,
      Noise(index, 2, 900) / 1e3);
}

void TorchtitanPiece(int64_t index, std::string* out) {
  absl::StrAppendFormat(
      out,
      "[rank0]:[titan] %s - root - INFO - \x1b[31mstep: %2d  \x1b[32mloss: %8.5f  "
      "\x1b[38;2;180;60;0m"
      "grad_norm: %7.4f  \x1b[38;2;54;234;195mmemory: 69.10GiB(87.21%%)  \x1b[34mtps: 9,901  "
      "\x1b[36mtflops: 366.70  \x1b[35mmfu: 37.08%%\x1b[39m\n",
      LogStamp(kLogStartMs + index * 800), index + 1, 3 + Noise(index, 0, 1000) / 1e3,
      Noise(index, 1, 9000) / 1e3);
}

void CudaDriverPiece(int64_t index, std::string* out) {
  const int64_t start_ns = 6'000'000'000'000'000 + index * 50'000;
  absl::StrAppend(out, LogStamp(kLogStartMs + index / 20),
                  " - [cuLaunchKernel] pid: 3900, tid: 3900, time_start: ", start_ns,
                  ", time_end: ", start_ns + 9000 + Noise(index, 0, 9000), ", f: 0x",
                  absl::Hex(0x8000000 + Noise(index, 1, 40) * 256), ", gridDimX: ", 1 + index % 64,
                  ", gridDimY: 1, gridDimZ: 1, blockDimX: 128, blockDimY: 1, blockDimZ: 1, "
                  "sharedMemBytes: 0, hStream: 0, kernelParams: 0x7fff00001000, extra: 0x0\n");
}

void MostlyNoisePiece(int64_t index, std::string* out) {
  MegatronPiece(index, out);
  for (int line = 0; line < 100; ++line) AppendNoiseLine(index * 100 + line, out);
}

void PlainPiece(int64_t index, std::string* out) {
  absl::StrAppendFormat(
      out,
      "%s - train - INFO - Epoch [%d/900] Step [%d/5000] | loss: %.4f | lr: %.2e | acc: %.2f\n",
      LogStamp(kLogStartMs + index * 800), index / 5000 + 1, index % 5000 + 1,
      2 + Noise(index, 0, 10000) / 1e4, 1e-4 / (1 + index / 5e3), Noise(index, 1, 9000) / 1e2);
}

void ProgressBarPiece(int64_t index, std::string* out) {
  const int64_t step = index % 5000 + 1;
  absl::StrAppendFormat(
      out, "Epoch %d: %3d%%|████▌     | %d/5000 [%02d:%02d<10:00,  4.00it/s, v_num=0, loss=%.3f]\r",
      index / 5000, step / 50, step, step / 240, step / 4 % 60, 2 + Noise(index, 0, 1000) / 1e3);
}

void ChatterPiece(int64_t index, std::string* out) {
  if (index == 0) PlainPiece(index, out);
  absl::StrAppendFormat(out, "%s - data - INFO - reading train/shard-%05d.tar into a batch of %d\n",
                        LogStamp(kLogStartMs + index), index % 100'000, Noise(index, 0, 512));
  AppendNoiseLine(index, out);
}

constexpr absl::string_view kKinetoHeader = R"({
  "schemaVersion": 1,
  "baseTimeNanoseconds": 1767189312000000000,
  "traceEvents": [
)";
constexpr absl::string_view kKinetoFooter = R"(  {}], "traceName": "bench.json"})";

constexpr InputShape BareArray(absl::string_view name, Generator piece) {
  return {name, "[\n", piece, "{}]\n"};
}

}  // namespace

const InputShape kKinetoTrace = {"Kineto", kKinetoHeader, KinetoPiece, kKinetoFooter};
const InputShape kOneLineTrace = {"one-line JSON", "[", OneLinePiece, "{}]"};
const InputShape kDamagedTrace = {"damaged", kKinetoHeader, DamagedPiece, kKinetoFooter};
const InputShape kHugeArgsTrace = BareArray("130 KB args", HugeArgsPiece);
const InputShape kBeginEndTrace = BareArray("begin and end events", BeginEndPiece);
const InputShape kTinyTrace = BareArray("tiny events", TinyPiece);

const InputShape kOverlappingTrace = BareArray(
    "overlapping slices",
    [](int64_t i, std::string* out) { AppendBareSlice("wait", 1, i, 1'000'000'000, out); });
const InputShape kDistinctNamesTrace = BareArray("distinct names", [](int64_t i, std::string* out) {
  AppendBareSlice(absl::StrCat("request ", i), 1, i * 10, 5, out);
});
const InputShape kDistinctThreadsTrace = BareArray(
    "distinct threads", [](int64_t i, std::string* out) { AppendBareSlice("task", i, i, 5, out); });
const InputShape kReversedTrace = BareArray("reversed order", [](int64_t i, std::string* out) {
  AppendBareSlice("task", 1, 1'000'000'000 - i * 10, 5, out);
});

const InputShape kJobLog = {"job", "", JobLogPiece, ""};
const InputShape kMegatronLog = {"Megatron-LM", "", MegatronPiece, ""};
const InputShape kTorchtitanLog = {"torchtitan", "", TorchtitanPiece, ""};
const InputShape kCudaDriverLog = {"CUDA driver calls", "", CudaDriverPiece, ""};
const InputShape kMostlyNoiseLog = {"99% noise", "", MostlyNoisePiece, ""};
const InputShape kPlainLog = {"a script's own lines", "", PlainPiece, ""};
const InputShape kProgressBarLog = {"a progress bar", "", ProgressBarPiece, ""};
const InputShape kChatterLog = {"chatter about training", "", ChatterPiece, ""};

std::string JobRules() {
  std::string rules = R"(trace:
  timestamp_unit: datetime
  timestamp_format: '%Y-%m-%d %H:%M:%S,%f'
  events:
)";
  for (const absl::string_view phase : {"data_load", "forward", "backward", "optimizer", "save"}) {
    rules += absl::StrReplaceAll(R"(    - name: PHASE
      start_pattern: '^(\S+ \S+) \[INFO\] step (\d+) PHASE start'
      end_pattern: '^(\S+ \S+) \[INFO\] step (\d+) PHASE end'
      id_group: 2
)",
                                 {{"PHASE", phase}});
  }
  return rules;
}

std::string JobLogSlice(int64_t step) {
  const int64_t start_ms = kLogStartMs + step * 10;
  return absl::StrCat(LogStamp(start_ms), " [INFO] step ", step, " forward start\n",
                      LogStamp(start_ms + 1), " [INFO] step ", step, " forward end\n");
}

void Generate(const InputShape& shape, InputSize size,
              absl::FunctionRef<void(absl::string_view)> write) {
  std::string text(shape.header);
  int64_t written = 0;
  for (int64_t index = 0; index < size.pieces && written + std::ssize(text) < size.bytes; ++index) {
    shape.piece(index, &text);
    if (text.size() < 4 << 20) continue;
    write(text);
    written += text.size();
    text.clear();
  }
  write(absl::StrCat(text, shape.footer));
}

}  // namespace tracectl
