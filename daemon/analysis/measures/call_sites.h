#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

using CallSiteList = google::protobuf::RepeatedPtrField<v1::CallSite>;

// Adds up amounts by call and line.
class CallSiteSums {
 public:
  void Add(const v1::CallSite& site);
  // The largest first.
  CallSiteList Largest(size_t count) const;

 private:
  struct Sum {
    v1::CallSite site;
    int64_t largest = 0;
  };

  std::map<std::pair<std::string, std::string>, Sum> sums_;
};

}  // namespace tracectl
