#include "clients/gui/web/server.h"

#include <civetweb.h>
#include <unistd.h>

#include <climits>
#include <iostream>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "clients/gui/platform/typeface.h"
#include "clients/gui/web/admission.h"
#include "clients/gui/web/tabs.h"
#include "util/status_macros.h"

namespace tracectl::gui {
namespace {

constexpr char kPage[] =
#include "clients/gui/web/page.inc"
    ;

// The page loads nothing, and its address, which holds the token, goes nowhere.
constexpr char kHeaders[] =
    "Cache-Control: no-store\r\n"
    "Connection: close\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data:; connect-src 'self'\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "X-Content-Type-Options: nosniff\r\n";

// input.js pastes no more than a quarter of this.
constexpr size_t kMaxMessageBytes = 4 << 20;
constexpr int kFinalFragment = 0x80;

struct Site {
  std::string token;
  Tabs tabs;
};

// One WebSocket, which has a thread of CivetWeb's to itself.
struct OpenPage {
  std::shared_ptr<Socket> socket;
  std::shared_ptr<Tab> tab;
  std::string message;
};

absl::string_view HeaderOf(const mg_connection* connection, const char* name) {
  return absl::NullSafeStringView(mg_get_header(connection, name));
}

std::vector<std::string> QueryValues(const mg_connection* connection, absl::string_view name) {
  std::vector<std::string> values;
  const char* query = mg_get_request_info(connection)->query_string;
  for (const absl::string_view item : absl::StrSplit(absl::NullSafeStringView(query), '&')) {
    const std::pair<absl::string_view, std::string> parts =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    if (parts.first != name) continue;
    const auto size = static_cast<int>(parts.second.size());
    std::string& value = values.emplace_back(size + 1, '\0');
    value.resize(mg_url_decode(parts.second.c_str(), size, value.data(), size + 1, 1));
  }
  return values;
}

std::string QueryValue(const mg_connection* connection, absl::string_view name) {
  const std::vector<std::string> values = QueryValues(connection, name);
  return values.empty() ? "" : values.front();
}

void Reply(mg_connection* connection, absl::string_view status, absl::string_view type,
           absl::string_view body) {
  const std::string reply =
      absl::StrCat("HTTP/1.1 ", status, "\r\n", kHeaders, "Content-Type: ", type,
                   "; charset=utf-8\r\nContent-Length: ", body.size(), "\r\n\r\n", body);
  mg_write(connection, reply.data(), reply.size());
}

// Answers those that it refuses.
bool AdmitRequest(const mg_connection* connection, const Site& site, bool websocket) {
  const absl::Status admitted = Admit({.host = HeaderOf(connection, "Host"),
                                       .origin = HeaderOf(connection, "Origin"),
                                       .token = QueryValue(connection, "token"),
                                       .websocket = websocket},
                                      site.token);
  if (!admitted.ok()) {
    Reply(const_cast<mg_connection*>(connection), "403 Forbidden", "text/plain",
          admitted.message());
  }
  return admitted.ok();
}

// These return what CivetWeb asks of each kind of callback.

int OnRequest(mg_connection* connection, void* site) {
  if (!AdmitRequest(connection, *static_cast<Site*>(site), false)) return 403;
  Reply(connection, "200 OK", "text/html", kPage);
  return 200;
}

int OnUpgrade(const mg_connection* connection, void* site) {
  return AdmitRequest(connection, *static_cast<Site*>(site), true) ? 0 : 1;
}

void OnSocketOpen(mg_connection* connection, void* site) {
  auto page = std::make_unique<OpenPage>();
  page->socket = std::make_shared<Socket>(connection);
  const auto tab =
      static_cast<Site*>(site)->tabs.Attach({.id = QueryValue(connection, "tab"),
                                             .size = QueryValue(connection, "size"),
                                             .arguments = QueryValues(connection, "view")},
                                            page->socket);
  if (tab.ok()) {
    page->tab = *tab;
  } else {
    page->socket->SendText(absl::StrCat(R"({"error":)", JsonText(tab.status().message()), "}"));
  }
  mg_set_user_connection_data(connection, page.release());
}

int OnSocketData(mg_connection* connection, int bits, char* data, size_t size, void* site) {
  OpenPage& page = *static_cast<OpenPage*>(mg_get_user_connection_data(connection));
  const int opcode = bits & 0xF;
  if (page.tab == nullptr || page.message.size() + size > kMaxMessageBytes) return 0;
  // A browser says so when its page closes. A broken link says nothing, and its tab is kept.
  if (opcode == MG_WEBSOCKET_OPCODE_CONNECTION_CLOSE) {
    static_cast<Site*>(site)->tabs.Forget(page.tab.get());
    return 0;
  }
  if (opcode > MG_WEBSOCKET_OPCODE_TEXT) return 1;
  page.message.append(data, size);
  if (bits & kFinalFragment) page.tab->Receive(page.socket.get(), std::exchange(page.message, {}));
  return 1;
}

void OnSocketClosed(const mg_connection* connection, void*) {
  const std::unique_ptr<OpenPage> page(
      static_cast<OpenPage*>(mg_get_user_connection_data(connection)));
  mg_set_user_connection_data(connection, nullptr);
  if (page == nullptr) return;
  page->socket->OnClosed();
  if (page->tab != nullptr) page->tab->Detach(page->socket.get());
}

// Returns the port.
absl::StatusOr<int> Listen(int port, Site* site) {
  const std::string address = absl::StrCat("127.0.0.1:", port);
  const std::string threads = absl::StrCat(2 * Tabs::kMaxTabs);
  // The request's size bounds the view in an address. A socket that is idle for longer than its
  // timeout stays open, and only looks whether it should hang up.
  const char* settings[] = {"listening_ports",
                            address.c_str(),  //
                            "num_threads",
                            threads.c_str(),  //
                            "max_request_size",
                            "262144",  //
                            "request_timeout_ms",
                            "10000",  //
                            "websocket_timeout_ms",
                            "5000",  //
                            "tcp_nodelay",
                            "1",  //
                            nullptr};
  mg_init_library(MG_FEATURES_WEBSOCKET);
  const mg_callbacks callbacks{};
  mg_context* context = mg_start(&callbacks, nullptr, settings);
  mg_server_port listening{};
  if (context == nullptr || mg_get_server_ports(context, 1, &listening) != 1) {
    return absl::UnavailableError(absl::StrCat(
        "cannot listen on ", address, ", which may be in use; leave out --port to get a free one"));
  }
  mg_set_request_handler(context, "/", OnRequest, site);
  mg_set_websocket_handler(context, "/socket", OnUpgrade, OnSocketOpen, OnSocketData,
                           OnSocketClosed, site);
  return listening.port;
}

}  // namespace

absl::Status ServeBrowsers(const GuiOptions& options) {
  // Say now that there are no fonts, and let fontconfig read its caches before a page waits.
  RETURN_IF_ERROR(Typeface::Open("sans-serif", 13).status());
  ASSIGN_OR_RETURN(std::string token, NewToken());
  Site site{std::move(token), Tabs(options)};
  RETURN_IF_ERROR(site.tabs.ReadFiles());
  ASSIGN_OR_RETURN(const int port, Listen(options.port, &site));
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, HOST_NAME_MAX);
  std::cout << "http://127.0.0.1:" << port << "/?token=" << site.token << '\n' << std::flush;
  std::cerr << absl::Substitute(
      "Open that address in a browser. Ctrl+C here stops it.\n"
      "From another machine, first run there: ssh -N -L $0:127.0.0.1:$0 $1\n",
      port, host);
  while (true) pause();
}

}  // namespace tracectl::gui
