# The packages, and the tests that install them in Debian roots. tests/vm runs their service.
function(package_test name)
  add_test(NAME packages.${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(packages.${name} PROPERTIES LABELS "packages;long" SKIP_RETURN_CODE 77 TIMEOUT 7200)
endfunction()

function(package_fixture name)
  package_test(prepare-${name} ${CMAKE_CURRENT_SOURCE_DIR}/prepare ${name} ${PROJECT_BINARY_DIR}/packages/${name})
  set_tests_properties(packages.prepare-${name} PROPERTIES FIXTURES_SETUP ${name})
endfunction()

foreach(name package portable image first-release)
  package_fixture(${name})
endforeach()

foreach(suite bullseye bookworm trixie sid)
  package_test(tarball.${suite} ${CMAKE_CURRENT_SOURCE_DIR}/tarball ${suite} ${PROJECT_BINARY_DIR}/packages/portable)
  set_tests_properties(packages.tarball.${suite} PROPERTIES FIXTURES_REQUIRED portable)
endforeach()
package_test(rpm ${CMAKE_CURRENT_SOURCE_DIR}/rpm ${PROJECT_BINARY_DIR}/packages/portable)
set_tests_properties(packages.rpm PROPERTIES FIXTURES_REQUIRED portable)

foreach(suite bookworm trixie sid)
  package_test(from-source.${suite} ${CMAKE_CURRENT_SOURCE_DIR}/from-source ${suite})
endforeach()

add_test(NAME packages.other-systems COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/other-systems)
set_tests_properties(packages.other-systems PROPERTIES LABELS host TIMEOUT 300)
