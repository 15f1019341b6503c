#include "daemon/cluster/host_list.h"

#include "absl/strings/str_join.h"
#include "gmock/gmock.h"

namespace tracectl {
namespace {

TEST(HostListTest, ExpandsAsSlurmDoes) {
  const std::pair<const char*, const char*> cases[] = {
      {"gpu[08-10]", "gpu08 gpu09 gpu10"},
      {"gpu[9-10,3],login", "gpu9 gpu10 gpu3 login"},
      {"r[1-2]n[1-2]:7500", "r1n1:7500 r1n2:7500 r2n1:7500 r2n2:7500"},
      {"127.0.0.1:[7001-7002]", "127.0.0.1:7001 127.0.0.1:7002"},
      {"[::1]:7437", "[::1]:7437"},
      {" a, b\r\nc,a,", "a b c"},
      {"", ""},
  };
  for (const auto& [list, hosts] : cases)
    EXPECT_EQ(absl::StrJoin(*ExpandHostList(list), " "), hosts);
}

TEST(HostListTest, SaysWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"gpu[1-4", "brackets"},    {"gpu1]", "brackets"},          {"gpu[4-1]", "rising range"},
      {"gpu[a]", "rising range"}, {"gpu[1-4000000000]", "16384"}, {"a[1-200]b[1-200]", "16384"},
  };
  for (const auto& [list, cause] : cases) {
    EXPECT_THAT(std::string(ExpandHostList(list).status().message()), testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace tracectl
