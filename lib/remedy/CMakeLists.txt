nvmebalance_library(remedy
  SOURCES
    boot_files.cpp
    choose.cpp
    files.cpp
    reset_check.cpp
    runner.cpp
    text.cpp
  PUBLIC nb_report)
