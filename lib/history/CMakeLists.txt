nvmebalance_library(history
  SOURCES
    bans.cpp
    guard.cpp
    ledger.cpp
    load_sample.cpp
    pacing.cpp
  PUBLIC nb_observe)
