#include "present/short_name.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

// Parts of the names of kernels that only apply an operation, which is a template argument.
constexpr absl::string_view kGenericKernels[] = {"elementwise_kernel", "multi_tensor_apply_kernel"};
constexpr absl::string_view kGenericKernelNames[] = {"Kernel", "Kernel2", "device_kernel",
                                                     "reduce_kernel", "kernel_entry"};

// Starts of the template arguments that say how an operation is applied, and not which.
constexpr absl::string_view kPlumbing[] = {"gpu_kernel_impl",
                                           "AUnaryFunctor",
                                           "BUnaryFunctor",
                                           "BinaryFunctor",
                                           "ReduceOp",
                                           "func_wrapper_t",
                                           "TensorList",
                                           "OpaqueType",
                                           "BFloat16",
                                           "Float8",
                                           "Half",
                                           "enable_sm",
                                           "FusedOptimizerTensorList"};
constexpr absl::string_view kBuiltInWords[] = {"bool",   "char",  "complex",  "const", "double",
                                               "false",  "float", "int",      "long",  "short",
                                               "signed", "true",  "unsigned", "void"};

bool IsIdentifierByte(char byte) { return absl::ascii_isalnum(byte) || byte == '_'; }

// RETURN_TYPE NAME<TEMPLATE_ARGUMENTS>(PARAMETERS), of which the end may be cut off.
struct Signature {
  absl::string_view return_type;
  absl::string_view name;
  absl::string_view template_arguments;
  absl::string_view parameters;
};

std::optional<Signature> SplitSignature(absl::string_view text) {
  size_t name_start = 0;
  size_t at = 0;
  int depth = 0;
  for (; at < text.size() && (depth > 0 || text[at] != '('); ++at) {
    depth += (text[at] == '<') - (text[at] == '>');
    if (depth == 0 && text[at] == ' ') name_start = at + 1;
  }
  const absl::string_view head = text.substr(name_start, at - name_start);
  const absl::string_view name = head.substr(0, head.find('<'));
  const auto is_name_byte = [](char byte) { return IsIdentifierByte(byte) || byte == ':'; };
  if (name.empty() || name.back() == ':' || !std::ranges::all_of(name, is_name_byte) ||
      (at == text.size() && depth <= 0 && !absl::EndsWith(head, ">"))) {
    return std::nullopt;
  }
  return Signature{text.substr(0, name_start), name, head.substr(name.size()), text.substr(at)};
}

// People name their own spans "step(3)" or "wait for load()".
bool IsCpp(const Signature& signature) {
  if (signature.return_type.empty()) {
    return signature.parameters.find_first_of("*&<") != absl::string_view::npos ||
           absl::StrContains(signature.parameters, "::");
  }
  return signature.return_type == "void " || absl::EndsWith(signature.return_type, "::type ");
}

bool IsGenericKernel(absl::string_view name) {
  return std::ranges::count(kGenericKernelNames, name) > 0 ||
         std::ranges::any_of(kGenericKernels,
                             [&](auto part) { return absl::StrContains(name, part); });
}

// The first template argument that is no namespace, number, plain type or plumbing.
absl::string_view OperationIn(absl::string_view arguments) {
  for (const char* at = arguments.begin(); at != arguments.end();) {
    const char* start = std::find_if(at, arguments.end(), IsIdentifierByte);
    at = std::find_if_not(start, arguments.end(), IsIdentifierByte);
    const absl::string_view word(start, at - start);
    if (at == arguments.end() || *at == ':' || absl::ascii_isdigit(word.front()) ||
        std::ranges::count(kBuiltInWords, word) > 0 ||
        std::ranges::any_of(kPlumbing, [&](auto part) { return absl::StartsWith(word, part); })) {
      continue;
    }
    return word;
  }
  return {};
}

// Profilers leave a name mangled when their demangler fails on its types, but its own parts are
// only lengths and text: _ZN2at6native4fillI...
absl::string_view LastMangledPart(absl::string_view name) {
  if (!absl::ConsumePrefix(&name, "_Z")) return {};
  const bool nested = absl::ConsumePrefix(&name, "N");
  absl::string_view part;
  do {
    absl::ConsumePrefix(&name, "L");
    size_t length = 0;
    name.remove_prefix(std::from_chars(name.begin(), name.end(), length).ptr - name.begin());
    if (length == 0 || length > name.size()) break;
    part = name.substr(0, length);
    name.remove_prefix(length);
  } while (nested);
  return std::ranges::all_of(part, IsIdentifierByte) ? part : "";
}

}  // namespace

std::string ShortenName(absl::string_view name) {
  if (const absl::string_view part = LastMangledPart(name); !part.empty()) return std::string(part);
  if (name.find_first_of("<(") == name.npos) return std::string(name);

  const std::string plain = absl::StrReplaceAll(name, {{"(anonymous namespace)::", ""}});
  const std::optional<Signature> signature = SplitSignature(plain);
  if (!signature || !IsCpp(*signature)) return std::string(name);
  const absl::string_view function = signature->name.substr(signature->name.rfind(':') + 1);
  if (function == "kernel") return std::string(signature->name);
  const absl::string_view operation =
      IsGenericKernel(function) ? OperationIn(signature->template_arguments) : "";
  return operation.empty() ? std::string(function) : absl::StrCat(function, "<", operation, ">");
}

}  // namespace tracectl
