# One test for each scenario and each kernel that its header names.
file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scenarios})

set(tree ${CMAKE_CURRENT_BINARY_DIR}/tree)
set(package ${CMAKE_CURRENT_BINARY_DIR}/package)

function(guest_fixture name)
  add_test(NAME guest.prepare-${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(guest.prepare-${name} PROPERTIES LABELS guest FIXTURES_SETUP guest-${name} TIMEOUT 3600)
endfunction()

guest_fixture(image ${CMAKE_CURRENT_SOURCE_DIR}/lab build)
guest_fixture(tree sh -c [[rm -rf "$1" && DESTDIR=$1 "$2" --install "$3" --prefix /usr --strip]]
              sh ${tree} ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
guest_fixture(package scripts/package ${package})
set_tests_properties(guest.prepare-package PROPERTIES LABELS "guest;long")

foreach(scenario IN LISTS scenarios)
  file(STRINGS ${scenario} needs_package REGEX "^# needs: package$")
  if(needs_package)
    set(fixture guest-package)
    set(product --file ${package})
  else()
    set(fixture guest-tree)
    set(product --install ${tree})
  endif()
  file(STRINGS ${scenario} label REGEX "^# label: ")
  string(REPLACE "# label: " "" label "${label}")

  cmake_path(GET scenario FILENAME name)
  file(STRINGS ${scenario} kernels REGEX "^# kernels:" LIMIT_COUNT 1)
  string(REGEX MATCHALL "[0-9.]+" kernels "${kernels}")
  if(NOT kernels)
    message(FATAL_ERROR "${scenario} has no '# kernels:' line")
  endif()

  foreach(kernel IN LISTS kernels)
    add_test(NAME guest.${name}.${kernel}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lab run --kernel ${kernel} ${product} ${scenario})
    # `lab` keeps the time limit itself, because its wait for another guest must not count.
    set_tests_properties(guest.${name}.${kernel} PROPERTIES LABELS "guest;${label}" RESOURCE_LOCK guest TIMEOUT 7200
                         FIXTURES_REQUIRED "guest-image;${fixture}")
  endforeach()
endforeach()
