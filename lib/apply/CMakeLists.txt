nvmebalance_library(apply
  SOURCES
    changes.cpp
    journal.cpp
    journal_store.cpp
    pending_write.cpp
    writer.cpp
  PUBLIC nb_discover nb_history)
