# Each is given the build folder. The time limit allows for a first run, which downloads its server.
foreach(name IN ITEMS alerts kubernetes prometheus)
  add_test(NAME fleet.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${PROJECT_BINARY_DIR})
  set_tests_properties(fleet.${name} PROPERTIES LABELS fleet SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
