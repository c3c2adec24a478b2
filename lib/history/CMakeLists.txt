nvmebalance_library(history
  SOURCES
    bans.cpp
    evictions.cpp
    guard.cpp
    load_sample.cpp
    pacing.cpp
    presence.cpp
    reconcile.cpp
    renames.cpp
    shared_list.cpp
    widenings.cpp
  PUBLIC nb_levers)
