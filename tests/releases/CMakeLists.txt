add_test(NAME releases.0.1.0 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/opens-0.1.0 $<TARGET_FILE:nvmebalance>)
set_tests_properties(releases.0.1.0 PROPERTIES LABELS host TIMEOUT 300)
