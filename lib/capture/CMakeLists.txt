pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)

nvmebalance_library(capture
  SOURCES
    anonymise.cpp
    manifest.cpp
    pseudonyms.cpp
    read_archive.cpp
    recorder.cpp
    source.cpp
    write_archive.cpp
  PUBLIC nb_discover
  PRIVATE nlohmann_json::nlohmann_json)
# Only its headers: it is loaded when an archive is opened.
target_include_directories(nb_capture SYSTEM PRIVATE ${libarchive_INCLUDE_DIRS})
