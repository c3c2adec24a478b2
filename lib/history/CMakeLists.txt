nvmebalance_library(history
  SOURCES
    bans.cpp
    guard.cpp
    load_sample.cpp
    pacing.cpp
    reconcile.cpp
  PUBLIC nb_model)
