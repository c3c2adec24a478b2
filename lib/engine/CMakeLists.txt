nvmebalance_library(engine
  SOURCES
    sampling_scheduler.cpp
    snapshot_cache.cpp
  PUBLIC nb_apply nb_observe nb_plan)
