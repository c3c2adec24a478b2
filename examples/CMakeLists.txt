nvmebalance_library(examples
  SOURCES
    fake_host.cpp
    fake_module.cpp
    fake_network.cpp
    fake_storage.cpp
    fake_volumes.cpp
    hosts.cpp
  PUBLIC nb_discover)
target_include_directories(nb_examples PUBLIC ${PROJECT_SOURCE_DIR})

add_executable(write_examples write_examples.cpp)
target_link_libraries(write_examples PRIVATE nb_examples nb_capture)

# In a cross build, CMake runs the program through CMAKE_CROSSCOMPILING_EMULATOR.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(WARNING "The example machines are left out: set CMAKE_CROSSCOMPILING_EMULATOR to build them")
  return()
endif()
set(archives ${CMAKE_CURRENT_BINARY_DIR}/cloud-host.tar.gz ${CMAKE_CURRENT_BINARY_DIR}/arm-server.tar.gz
             ${CMAKE_CURRENT_BINARY_DIR}/two-drives.tar.gz)
add_custom_command(OUTPUT ${archives} COMMAND write_examples ${CMAKE_CURRENT_BINARY_DIR} DEPENDS write_examples
                   COMMENT "Writing the example machines" VERBATIM)
add_custom_target(example_archives ALL DEPENDS ${archives})
install(FILES ${archives} DESTINATION ${CMAKE_INSTALL_DATADIR}/nvmebalance/examples)
