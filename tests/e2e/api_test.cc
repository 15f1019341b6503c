#include <sys/resource.h>

#include <chrono>
#include <deque>

#include "absl/strings/str_cat.h"
#include "dial/dial.h"
#include "gmock/gmock.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "tests/support/test_daemon.h"
#include "tracectl/v1/trace_service.grpc.pb.h"

namespace tracectl {
namespace {

std::string TraceOfSlices(int count) {
  std::string json = "[";
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&json, R"({"ph":"X","name":"op","pid":1,"tid":1,"dur":1,"ts":)", i, "},");
  }
  return json;
}

class ApiTest : public testing::Test {
 protected:
  // Calls a method whose stubs this project does not have, and returns the bytes of its first
  // reply.
  std::string CallRaw(const std::string& method, const std::string& request,
                      bool compress = false) {
    grpc::CompletionQueue queue;
    const auto completed = [&] {
      void* tag = nullptr;
      bool ok = false;
      return queue.Next(&tag, &ok) && ok;
    };
    grpc::ClientContext context;
    if (compress) context.AddMetadata(kCompressKey, "gzip");
    const auto call = grpc::GenericStub(channel_).PrepareCall(&context, method, &queue);
    call->StartCall(this);
    EXPECT_TRUE(completed());
    const grpc::Slice bytes(request);
    call->WriteLast(grpc::ByteBuffer(&bytes, 1), {}, this);
    EXPECT_TRUE(completed());
    grpc::ByteBuffer reply;
    call->Read(&reply, this);
    grpc::Slice flat;
    EXPECT_TRUE(completed() && reply.DumpToSingleSlice(&flat).ok());
    return {flat.begin(), flat.end()};
  }

  TempDir files_;
  TestDaemon daemon_{{"--watch", files_.path()}};
  std::shared_ptr<grpc::Channel> channel_ = *Dial(daemon_.address(), {});
  v1::TraceService::Stub stub_{channel_};
};

TEST_F(ApiTest, CompressesOnlyWhenAsked) {
  files_.Write("trace.json", TraceOfSlices(1000));
  daemon_.WaitForFiles();
  grpc::ChannelArguments as_sent;
  as_sent.SetInt(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  channel_ =
      grpc::CreateCustomChannel(daemon_.address(), grpc::InsecureChannelCredentials(), as_sent);
  const std::string plain = CallRaw("/tracectl.v1.TraceService/Query", "");
  EXPECT_TRUE(v1::EventBatch().ParseFromString(plain));
  EXPECT_LT(CallRaw("/tracectl.v1.TraceService/Query", "", /*compress=*/true).size(),
            plain.size() / 2);
  EXPECT_EQ(TracectlOutput(daemon_.With({"query", "--compress", "yes"})),
            TracectlOutput(daemon_.With({"query"})));
}

TEST_F(ApiTest, ServesHealthAndReflection) {
  EXPECT_EQ(CallRaw("/grpc.health.v1.Health/Check", ""), "\x08\x01");  // status: SERVING
  EXPECT_THAT(CallRaw("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                      "\x3a\x01*"),  // list_services: "*"
              testing::HasSubstr("tracectl.v1.TraceService"));
  EXPECT_THAT(CallRaw("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                      "\x22\x18tracectl.v1.TraceService"),  // file_containing_symbol
              testing::HasSubstr("GetViewport"));
}

TEST_F(ApiTest, ClientsThatNeverReadHoldUpNothing) {
  files_.Write("big.json", TraceOfSlices(300'000));
  daemon_.WaitForFiles();
  std::deque<grpc::ClientContext> contexts(8);
  std::vector<std::unique_ptr<grpc::ClientReader<v1::EventBatch>>> stuck;
  v1::QueryRequest follow;
  follow.set_follow(true);
  for (grpc::ClientContext& context : contexts) {
    stuck.push_back(stub_.Query(&context, follow));
    stuck.back()->WaitForInitialMetadata();
  }
  files_.Write("more.json", TraceOfSlices(5));
  daemon_.WaitForFiles();
  EXPECT_EQ(TracectlOutput(daemon_.With({"query", "--count"})), "300005\n");
  daemon_.Stop();
}

TEST_F(ApiTest, AnEndlessCallEndsAtItsDeadline) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(300));
  const auto changes = stub_.Subscribe(&context, {});
  for (v1::Change change; changes->Read(&change);) {
  }
  EXPECT_EQ(changes->Finish().error_code(), grpc::DEADLINE_EXCEEDED);
}

TEST_F(ApiTest, ALongErrorArrives) {
  v1::CountRequest request;
  std::string run = "first";
  for (int i = 0; i < 2000; ++i) run += "训练";
  request.mutable_filter()->add_runs(run + "last");
  grpc::ClientContext context;
  v1::CountResponse response;
  const grpc::Status status = stub_.Count(&context, request, &response);
  EXPECT_EQ(status.error_code(), grpc::NOT_FOUND);
  EXPECT_THAT(status.error_message(), testing::ContainsRegex("first.*last"));
}

TEST_F(ApiTest, AnswersAgainAfterRunningOutOfDescriptors) {
  rlimit limit = {};
  ASSERT_EQ(prlimit(daemon_.process().pid(), RLIMIT_NOFILE, nullptr, &limit), 0);
  const rlimit none = {0, limit.rlim_max};
  ASSERT_EQ(prlimit(daemon_.process().pid(), RLIMIT_NOFILE, &none, nullptr), 0);
  for (int i = 0; i < 2; ++i) {  // The first may get a descriptor that was set aside before.
    (*Dial(daemon_.address(), {}))
        ->WaitForConnected(std::chrono::system_clock::now() + std::chrono::milliseconds(50));
  }
  ASSERT_EQ(prlimit(daemon_.process().pid(), RLIMIT_NOFILE, &limit, nullptr), 0);
  EXPECT_EQ(TracectlOutput(daemon_.With({"query", "--count"})), "0\n");
}

TEST_F(ApiTest, RefusesARequestOverTheLimit) {
  v1::CountRequest request;
  request.mutable_filter()->add_names(std::string(5 << 20, 'x'));
  grpc::ClientContext context;
  v1::CountResponse response;
  EXPECT_EQ(stub_.Count(&context, request, &response).error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_EQ(TracectlOutput(daemon_.With({"query", "--count"})), "0\n");
}

}  // namespace
}  // namespace tracectl
