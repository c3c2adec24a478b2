# Built only on request: scripts/benchmark-cost runs it.
add_executable(host-cost EXCLUDE_FROM_ALL flows.cpp host_cost.cpp large_host.cpp plan_time.cpp week.cpp)
target_include_directories(host-cost PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(host-cost PRIVATE nb_examples nb_service)
set_target_properties(host-cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Built only on request: benchmarks/guest/observer runs it.
add_executable(observer-cost EXCLUDE_FROM_ALL observer_cost.cpp)
target_link_libraries(observer-cost PRIVATE nb_observe)
set_target_properties(observer-cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
