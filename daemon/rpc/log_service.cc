#include "daemon/rpc/log_service.h"

#include <string>

#include "daemon/formats/log/rules/presets.h"
#include "daemon/log_tools/convert.h"
#include "daemon/log_tools/test_rules.h"
#include "daemon/rpc/call.h"
#include "tracectl/v1/log_service.grpc.pb.h"

namespace tracectl {
namespace {

class LogService final : public v1::LogService::Service {
 public:
  grpc::Status Convert(grpc::ServerContext* context, const v1::ConvertRequest* request,
                       grpc::ServerWriter<v1::ConvertChunk>* writer) override {
    return ToGrpc(ConvertLogs(*request, StreamTo(context, writer)));
  }

  grpc::Status TestRules(grpc::ServerContext* context, const v1::TestRulesRequest* request,
                         v1::TestRulesResponse* response) override {
    return Respond(context, tracectl::TestRules(*request, CancellationOf(context)), response);
  }

  grpc::Status ListPresets(grpc::ServerContext* /*context*/, const v1::ListPresetsRequest* request,
                           v1::ListPresetsResponse* response) override {
    for (const Preset& preset : AllPresets()) {
      if (!request->name().empty() && request->name() != preset.name) continue;
      v1::ListPresetsResponse::Preset& listed = *response->add_presets();
      listed.set_name(std::string(preset.name));
      listed.set_summary(std::string(preset.summary()));
      listed.set_yaml(std::string(preset.yaml));
    }
    return response->presets().empty() ? ToGrpc(FindPreset(request->name()).status())
                                       : grpc::Status::OK;
  }
};

}  // namespace

std::unique_ptr<grpc::Service> NewLogService() { return std::make_unique<LogService>(); }

}  // namespace tracectl
