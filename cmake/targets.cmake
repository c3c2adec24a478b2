# nvmebalance_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]): the internal library nb_NAME.
function(nvmebalance_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(nb_${name} STATIC ${arg_SOURCES})
  target_include_directories(nb_${name} PUBLIC ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(nb_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# nvmebalance_test(NAME SOURCES ... LIBRARIES ...): the GoogleTest program tests/NAME_test.
function(nvmebalance_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${arg_SOURCES})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
  # Optimising test code costs more time than running it.
  target_compile_options(${name}_test PRIVATE -O0)
  target_compile_definitions(${name}_test PRIVATE NVMEBALANCE_SOURCE="${PROJECT_SOURCE_DIR}"
                             NVMEBALANCE_BUILD="${PROJECT_BINARY_DIR}" NVMEBALANCE_CAPTURES="${NVMEBALANCE_CAPTURES}")
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS host TIMEOUT 300)
endfunction()
