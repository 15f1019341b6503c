#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "tests/support/process.h"

namespace tracectl {

// A JSON object. A string value is its text, and any other its JSON: "12", "null", R"({"a":1})".
using JsonRow = std::map<std::string, std::string>;

// Parses one object a line, less a last line that is not whole. Bad JSON fails the test.
std::vector<JsonRow> ParseJsonRows(absl::string_view jsonl);

// Runs tracectl with --format jsonl. Fails the test unless it exits with 0.
std::vector<JsonRow> TracectlRows(const Arguments& arguments, const ProcessOptions& options = {});

// Each row's value for `key`.
std::vector<std::string> ValuesOf(const std::vector<JsonRow>& rows, const std::string& key);

}  // namespace tracectl
