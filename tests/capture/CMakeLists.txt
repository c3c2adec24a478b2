pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)

nvmebalance_test(capture
  SOURCES
    anonymise_test.cpp
    archive_test.cpp
    command_test.cpp
    source_test.cpp
  LIBRARIES nb_apply nb_capture nb_examples PkgConfig::libarchive)

list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
target_compile_definitions(capture_test PRIVATE "NVMEBALANCE_COMMAND=\"${emulator} '$<TARGET_FILE:nvmebalance>'\"")
add_dependencies(capture_test nvmebalance)
if(TARGET example_archives)
  add_dependencies(capture_test example_archives)
endif()
