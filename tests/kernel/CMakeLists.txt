# These boot nothing, but fetch kernel headers with the lab's tools, so a quick run leaves them out with the guests.
foreach(kernel 5.10 6.1 6.12 newest 6.1-arm64 6.12-arm64)
  add_test(NAME kernel.compile.${kernel} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compile.sh ${kernel})
  set_tests_properties(kernel.compile.${kernel} PROPERTIES LABELS guest SKIP_RETURN_CODE 77 TIMEOUT 1800)
endforeach()
