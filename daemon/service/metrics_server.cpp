#include "service/metrics_server.hpp"

#include <microhttpd.h>

#include <string_view>

#include "base/shared_library.hpp"

namespace nvmebalance {
namespace {

constexpr unsigned most_connections = 16;
constexpr unsigned idle_client_seconds = 5;

}  // namespace

struct LibMicrohttpd : SharedLibrary {
  LibMicrohttpd() : SharedLibrary{"libmicrohttpd.so.12"} {}

  NVMEBALANCE_IMPORT(MHD_add_response_header);
  NVMEBALANCE_IMPORT(MHD_create_response_from_buffer);
  NVMEBALANCE_IMPORT(MHD_destroy_response);
  NVMEBALANCE_IMPORT(MHD_get_daemon_info);
  NVMEBALANCE_IMPORT(MHD_get_timeout);
  NVMEBALANCE_IMPORT(MHD_queue_response);
  NVMEBALANCE_IMPORT(MHD_run);
  NVMEBALANCE_IMPORT(MHD_start_daemon);
  NVMEBALANCE_IMPORT(MHD_stop_daemon);
};

struct MetricsServer::Http {
  MHD_Result reply(MHD_Connection* connection, unsigned status, std::string body) const {
    const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> response{
        lib.MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY), lib.MHD_destroy_response};
    if (!response) return MHD_NO;
    lib.MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONTENT_TYPE,
                                "text/plain; version=0.0.4; charset=utf-8");
    lib.MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONNECTION, "close");
    return lib.MHD_queue_response(connection, status, response.get());
  }

  static MHD_Result answer(void* self, MHD_Connection* connection, const char* url, const char* method,
                           const char* /*version*/, const char* /*upload*/, std::size_t* /*size*/, void** /*state*/) {
    const Http& http = *static_cast<Http*>(self);
    if (std::string_view{url} != "/metrics") return http.reply(connection, MHD_HTTP_NOT_FOUND, "See /metrics\n");
    if (std::string_view{method} != MHD_HTTP_METHOD_GET && std::string_view{method} != MHD_HTTP_METHOD_HEAD) {
      return http.reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET\n");
    }
    return http.reply(connection, MHD_HTTP_OK, http.render());
  }

  [[nodiscard]] const MHD_DaemonInfo& info(MHD_DaemonInfoType type) const {
    return *lib.MHD_get_daemon_info(daemon.get(), type);
  }

  Render render;
  LibMicrohttpd lib;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon{nullptr, lib.MHD_stop_daemon};
};

MetricsServer::MetricsServer() : http_{std::make_unique<Http>()} {}

MetricsServer::~MetricsServer() = default;

Result<std::unique_ptr<MetricsServer>> MetricsServer::start(sd_event* loop, FileDescriptor listener, Render render) {
  std::unique_ptr<MetricsServer> server{new MetricsServer};
  Http& http = *server->http_;
  if (http.lib.error()) return tl::unexpected(*http.lib.error());
  http.render = std::move(render);
  http.daemon.reset(http.lib.MHD_start_daemon(MHD_USE_EPOLL, 0, nullptr, nullptr, Http::answer, &http,  //
                                              MHD_OPTION_LISTEN_SOCKET, listener.release(),             //
                                              MHD_OPTION_CONNECTION_LIMIT, most_connections,            //
                                              MHD_OPTION_CONNECTION_TIMEOUT, idle_client_seconds, MHD_OPTION_END));
  if (!http.daemon) return failure("", "the HTTP server did not start");

  const int fd = http.info(MHD_DAEMON_INFO_EPOLL_FD).epoll_fd;
  if (const auto added = server->input_.await_input(loop, fd); !added) return failure(added);
  if (const auto added = server->timeout_.await_time(loop); !added) return failure(added);
  return server;
}

void MetricsServer::serve() {
  http_->lib.MHD_run(http_->daemon.get());
  const unsigned open = http_->info(MHD_DAEMON_INFO_CURRENT_CONNECTIONS).num_connections;
  // At its limit the library stops listening, and starts again only in the run after the one that made room.
  const bool made_room = open < std::exchange(connections_, open);
  MHD_UNSIGNED_LONG_LONG milliseconds = 0;
  if (made_room || http_->lib.MHD_get_timeout(http_->daemon.get(), &milliseconds) == MHD_YES) {
    timeout_.ring_at(Time::clock::now() + Duration{milliseconds});
  }
}

}  // namespace nvmebalance
