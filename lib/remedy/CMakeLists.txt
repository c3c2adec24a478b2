nvmebalance_library(remedy
  SOURCES
    boot_files.cpp
    choose.cpp
    choose_undo.cpp
    reset_check.cpp
    reset_step.cpp
    runner.cpp
    text.cpp
  PUBLIC nb_report)
