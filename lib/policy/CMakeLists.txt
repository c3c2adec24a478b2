find_package(yaml-cpp REQUIRED)

nvmebalance_library(policy
  SOURCES
    document.cpp
    format.cpp
    load.cpp
    parse.cpp
    policy.cpp
    spelling.cpp
    values.cpp
    warnings.cpp
  PUBLIC nb_base
  PRIVATE yaml-cpp)
