find_package(yaml-cpp REQUIRED)
# Its name before 0.8.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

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
  PRIVATE yaml-cpp::yaml-cpp)
