#pragma once

#include <cstdint>

// The fields that are read of the messages in Perfetto's protos/perfetto/trace.

namespace tracectl::perfetto {

// A file repeats this field.
inline constexpr uint32_t kPacketField = 1;
inline constexpr char kPacketTag = '\n';

struct TracePacket {
  enum : uint8_t {
    kClockSnapshot = 6,
    kTimestamp = 8,
    kSequenceId = 10,
    kTrackEvent = 11,
    kInternedData = 12,
    kSequenceFlags = 13,
    kTraceConfig = 33,
    kTraceStats = 35,
    kSynchronizationMarker = 36,
    kStateCleared = 41,
    kPreviousPacketDropped = 42,
    kSystemInfo = 45,
    kZlibPackets = 50,
    kGpuCounterEvent = 52,
    kGpuRenderStageEvent = 53,
    kClockId = 58,
    kDefaults = 59,
    kTrackDescriptor = 60,
    kServiceEvent = 69,
    kExtensionDescriptor = 72,
    kTraceUuid = 89,
    kMachineId = 98,
    kTraceProvenance = 124,
    kZstdPackets = 133,
  };
  enum Flag : uint8_t { kClearsState = 1, kNeedsState = 2 };
};
struct PacketDefaults {
  enum : uint8_t { kTrackEvent = 11, kClockId = 58 };  // The first has a TrackEvent's numbers.
};
struct ServiceEvent {
  enum : uint8_t { kStarted = 2, kBuffersRead = 4, kDisabled = 5 };
};
struct SystemInfo {
  enum : uint8_t { kMachineName = 17 };
};

struct ClockSnapshot {
  enum : uint8_t { kClock = 1 };
};
struct ClockReading {
  enum : uint8_t { kId = 1, kTimestamp = 2, kIncremental = 3, kUnitNs = 4 };
};
enum ClockId : uint8_t {
  kRealTime = 1,
  kMonotonic = 3,
  kBootTime = 6,
  kFirstSequenceClock = 64,
  kLastSequenceClock = 127,
};

struct TrackDescriptor {
  enum : uint8_t {
    kUuid = 1,
    kName = 2,
    kProcess = 3,
    kThread = 4,
    kParentUuid = 5,
    kCounter = 8,
    kStaticName = 10,
    kOrderRank = 12,
    kAtraceName = 13,
    kMergeBehavior = 15,
    kMergeKey = 16,
    kMergeNumber = 17,
  };
  static constexpr uint64_t kMergeNever = 2;
};
struct ProcessDescriptor {
  enum : uint8_t { kPid = 1, kCommandLine = 2, kName = 6, kLabel = 8 };
};
struct ThreadDescriptor {
  enum : uint8_t { kPid = 1, kTid = 2, kName = 5 };
};
struct CounterDescriptor {
  enum : uint8_t { kBuiltInType = 1, kMultiplier = 4, kIncremental = 5 };
};

struct TrackEvent {
  enum : uint16_t {
    kCategoryIid = 3,
    kAnnotation = 4,
    kLegacyEvent = 6,
    kType = 9,
    kNameIid = 10,
    kTrackUuid = 11,
    kExtraValue = 12,
    kAbsoluteUs = 16,
    kCategory = 22,
    kName = 23,
    kValue = 30,
    kExtraTrack = 31,
    kOldFlow = 36,
    kOldTerminatingFlow = 42,
    kRealValue = 44,
    kExtraRealTrack = 45,
    kExtraRealValue = 46,
    kFlow = 47,
    kTerminatingFlow = 48,
    kGpuCorrelation = 3000,
  };
  enum Type : uint8_t { kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4 };
};
struct LegacyEvent {
  enum : uint8_t { kPhase = 2, kDurationUs = 3 };
};
struct GpuCorrelation {
  enum : uint8_t { kSubmission = 1 };
};
struct DebugAnnotation {
  enum : uint8_t {
    kNameIid = 1,
    kBool = 2,
    kUint = 3,
    kInt = 4,
    kDouble = 5,
    kString = 6,
    kPointer = 7,
    kJson = 9,
    kName = 10,
    kMember = 11,
    kElement = 12,
    kStringIid = 17,
  };
};

struct InternedData {
  enum Table : uint16_t {
    kCategories = 1,
    kEventNames = 2,
    kAnnotationNames = 3,
    kGpuSpecifications = 24,
    kAnnotationStrings = 29,
    kGpuCounterDescriptors = 47,
    kKernels = 1000,
    kKernelArgNames = 1001,
  };
};
// An entry of any of those tables.
struct InternedEntry {
  enum : uint8_t { kIid = 1, kContent = 2, kDemangledName = 3, kGpuId = 3 };
};

struct RenderStageEvent {
  enum : uint8_t {
    kEventId = 1,
    kDuration = 2,
    kQueueId = 3,
    kExtraData = 6,
    kGpuId = 11,
    kQueueIid = 13,
    kStageIid = 14,
    kName = 17,
    kWaitId = 18,
    kKernelIid = 19,
    kNameIid = 20,
    kLaunch = 21,
  };
};
struct ExtraData {
  enum : uint8_t { kName = 1, kValue = 2 };
};
struct KernelLaunch {
  enum : uint8_t { kGrid = 1, kBlock = 2, kArg = 3 };
};
struct KernelArg {
  enum : uint8_t { kNameIid = 1, kName = 2, kInt = 3, kUint = 4, kDouble = 5, kString = 6 };
};

struct GpuCounterEvent {
  enum : uint8_t { kDescriptor = 1, kCounter = 2, kGpuId = 3, kDescriptorIid = 4 };
};
struct GpuCounterDescriptor {
  enum : uint8_t { kSpec = 1 };
};
struct GpuCounterSpec {
  enum : uint8_t { kId = 1, kName = 2 };
};
struct GpuCounter {
  enum : uint8_t { kId = 1, kValue = 2, kRealValue = 3 };
};

}  // namespace tracectl::perfetto
