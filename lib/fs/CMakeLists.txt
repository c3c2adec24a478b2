nvmebalance_library(fs
  SOURCES
    child_process.cpp
    deadline_caller.cpp
    directory_root.cpp
    file_size.cpp
    links.cpp
    memory_root.cpp
    write_file.cpp
  PUBLIC nb_base)
