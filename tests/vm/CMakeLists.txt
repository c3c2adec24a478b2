# One test for each scenario and each kernel that its header names.
file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scenarios})

set(tree ${CMAKE_CURRENT_BINARY_DIR}/tree)
set(arm64 ${CMAKE_CURRENT_BINARY_DIR}/arm64)

function(guest_fixture name)
  add_test(NAME guest.prepare-${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(guest.prepare-${name} PROPERTIES LABELS guest FIXTURES_SETUP guest-${name} TIMEOUT 3600
                       SKIP_RETURN_CODE 77)
endfunction()

guest_fixture(image ${CMAKE_CURRENT_SOURCE_DIR}/lab build)
guest_fixture(tree sh -c [[rm -rf "$1" && DESTDIR=$1 "$2" --install "$3" --prefix /usr --strip]]
              sh ${tree} ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
guest_fixture(tree-arm64 sh -c [[scripts/install-deps --arm64 && tests/vm/cross-build "$1"]] sh ${arm64})
set_tests_properties(guest.prepare-tree-arm64 PROPERTIES LABELS "guest;long")

foreach(scenario IN LISTS scenarios)
  cmake_path(GET scenario FILENAME name)
  file(STRINGS ${scenario} needs REGEX "^# needs: ")
  string(REPLACE "# needs: " "" needs "${needs}")
  separate_arguments(needs UNIX_COMMAND "${needs}")
  file(STRINGS ${scenario} label REGEX "^# label: ")
  string(REPLACE "# label: " "" label "${label}")
  file(STRINGS ${scenario} kernels REGEX "^# kernels:" LIMIT_COUNT 1)
  string(REPLACE "# kernels:" "" kernels "${kernels}")
  separate_arguments(kernels UNIX_COMMAND "${kernels}")
  if(NOT kernels)
    message(FATAL_ERROR "${scenario} has no '# kernels:' line")
  endif()

  foreach(kernel IN LISTS kernels)
    if(needs)
      set(fixture ${needs})
      set(product)
      foreach(need IN LISTS needs)
        list(APPEND product --file ${PROJECT_BINARY_DIR}/packages/${need})
      endforeach()
    elseif(kernel MATCHES "-arm64$")
      set(fixture guest-tree-arm64)
      set(product --install ${arm64}/tree)
    else()
      set(fixture guest-tree)
      set(product --install ${tree})
    endif()
    # `lab` makes any other kernel when it is first asked for, which CI has no time for.
    set(labels guest ${label})
    if(NOT kernel STREQUAL 6.12)
      set(labels guest long)
    endif()

    add_test(NAME guest.${name}.${kernel}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lab run --kernel ${kernel} ${product} ${scenario})
    # `lab` keeps the time limit itself, because its wait for another guest must not count.
    set_tests_properties(guest.${name}.${kernel} PROPERTIES LABELS "${labels}" RESOURCE_LOCK guest TIMEOUT 7200
                         SKIP_RETURN_CODE 77 FIXTURES_REQUIRED "guest-image;${fixture}")
  endforeach()
endforeach()
