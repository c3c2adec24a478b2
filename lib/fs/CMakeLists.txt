nvmebalance_library(fs
  SOURCES
    directory_root.cpp
    file_size.cpp
    links.cpp
    memory_root.cpp
  PUBLIC nb_base)
