pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)

# Only scripts/fuzz builds this, with clang.
add_executable(fuzz EXCLUDE_FROM_ALL archive_target.cpp main.cpp plan_target.cpp policy_target.cpp text_target.cpp)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz PRIVATE nb_report nb_apply nb_plan nb_policy nb_capture nb_examples PkgConfig::libarchive)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
