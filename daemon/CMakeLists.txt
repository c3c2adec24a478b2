find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(udev REQUIRED IMPORTED_TARGET libudev)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

# On its own, because CLI11 takes longer to compile than all else here.
nvmebalance_library(arguments SOURCES arguments.cpp PUBLIC nb_base PRIVATE CLI11::CLI11)
target_compile_definitions(nb_arguments PRIVATE NVMEBALANCE_VERSION="${PROJECT_VERSION}")

nvmebalance_library(listener SOURCES service/listener.cpp PUBLIC nb_base)
target_include_directories(nb_listener PUBLIC .)

nvmebalance_library(service
  SOURCES
    control/caller.cpp
    control/client.cpp
    control/server.cpp
    inputs.cpp
    restoration.cpp
    service/balancer.cpp
    service/event_log.cpp
    service/event_source.cpp
    service/exporter.cpp
    service/log.cpp
    service/metrics_server.cpp
    service/service.cpp
    service/textfile.cpp
    service/uevents.cpp
  PUBLIC nb_listener nb_capture nb_engine nb_report PkgConfig::systemd PkgConfig::udev spdlog::spdlog)
# Only its headers: it is loaded when the policy names a port.
target_include_directories(nb_service SYSTEM PRIVATE ${microhttpd_INCLUDE_DIRS})

add_executable(nvmebalance
  commands/apply.cpp
  commands/capture.cpp
  commands/check_config.cpp
  commands/daemon.cpp
  commands/plan.cpp
  commands/locate.cpp
  commands/run.cpp
  commands/probe.cpp
  commands/restore.cpp
  commands/status.cpp
  commands/trial.cpp
  console.cpp
  main.cpp
  terminal.cpp
  trial/placements.cpp
  trial/restore_watchdog.cpp
  trial/rounds.cpp
  trial/stopwatch.cpp
  trial/unit_placement.cpp
)
target_link_libraries(nvmebalance PRIVATE nb_arguments nb_service)
set_target_properties(nvmebalance PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS nvmebalance)

add_executable(open-port open_port.cpp)
target_link_libraries(open-port PRIVATE nb_listener)
install(TARGETS open-port DESTINATION libexec/nvmebalance)
