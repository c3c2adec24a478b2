nvmebalance_test(commands
  SOURCES
    daemon_test.cpp
    one_shot_test.cpp
    recovery_test.cpp
    status_test.cpp
    trial_test.cpp
    unit_test.cpp
    volumes_test.cpp
    watch_test.cpp
    usage_test.cpp
  LIBRARIES nb_examples nb_listener nlohmann_json::nlohmann_json)
add_dependencies(commands_test nvmebalance open-port)
if(TARGET example_archives)
  add_dependencies(commands_test example_archives)
endif()

nvmebalance_test(service
  SOURCES
    balancer_test.cpp
    timing_test.cpp
  LIBRARIES nb_examples nb_service)
