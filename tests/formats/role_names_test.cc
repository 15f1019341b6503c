#include "daemon/formats/roles/role_names.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(RoleNames, FindWordsOnlyAtTheirStart) {
  const auto role_of = [](absl::string_view name) {
    return RoleNames().Of({.logged = true, .name = name});
  };
  EXPECT_EQ(role_of("run_eval"), Role::kPause);
  EXPECT_EQ(role_of("runEval"), Role::kPause);
  EXPECT_EQ(role_of("保存模型"), Role::kPause);
  EXPECT_EQ(role_of("retrieval"), Role::kPhase);
  EXPECT_EQ(role_of("data_load"), Role::kInput);
}

TEST(RoleNames, AUsersEntriesComeBeforeTheBuiltInOnes) {
  const RoleNames names =
      RoleNames::Parse(YAML::Load("[{role: communication, device: gpu, name: ^our_ring}]")).value();
  const auto role_of = [&](absl::string_view name) {
    return names.Of({.device = Device::kGpu, .category = "kernel", .name = name});
  };
  EXPECT_EQ(role_of("our_ring_sum"), Role::kCommunication);
  EXPECT_EQ(role_of("gemm"), Role::kCompute);
  EXPECT_EQ(names.Of({.name = "our_ring_sum"}), Role::kNone);
}

TEST(RoleNames, AnErrorGivesThePlaceAndTheChoices) {
  EXPECT_THAT(std::string(RoleNames::Parse(YAML::Load("- {role: pauze}")).status().message()),
              testing::StartsWith("1:10: there is no role 'pauze'; use one of none, step"));
}

}  // namespace
}  // namespace tracectl
