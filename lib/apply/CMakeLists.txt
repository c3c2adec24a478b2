nvmebalance_library(apply
  SOURCES
    background_write.cpp
    journal.cpp
    journal_store.cpp
    lever.cpp
    restore.cpp
    system_calls.cpp
    writer.cpp
  PUBLIC nb_discover nb_history)
