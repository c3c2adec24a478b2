nvmebalance_library(engine
  SOURCES
    burst_memory.cpp
    control_loop.cpp
    engine.cpp
    host_machine.cpp
    one_shot.cpp
    reset_watch.cpp
    restore.cpp
    sampling_scheduler.cpp
    snapshot_cache.cpp
  PUBLIC nb_apply nb_observe nb_plan)
