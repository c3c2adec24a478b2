cmake_minimum_required(VERSION 3.20)

# The systemd unit names /usr/bin/nvmebalance, so that is the default.
set(CMAKE_INSTALL_PREFIX /usr CACHE PATH "Install prefix")
set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type")
# Enough for a backtrace: full debug information takes half as long again to build.
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g1 -DNDEBUG" CACHE STRING "Flags of the default build type")

project(nvmebalance VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Keeps NVMe interrupts and workers beside the CPUs that submit I/O")

option(BUILD_TESTING "Build the tests, if GoogleTest is installed" ON)
option(NVMEBALANCE_WERROR "Treat warnings as errors" OFF)
option(NVMEBALANCE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/targets.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tl-expected REQUIRED)

# In the order that data flows: a folder may use those before it, never one after.
add_subdirectory(lib/base)
add_subdirectory(lib/fs)
add_subdirectory(lib/model)
add_subdirectory(lib/discover)
add_subdirectory(lib/levers)
add_subdirectory(lib/topology)
add_subdirectory(lib/observe)
add_subdirectory(lib/capture)
add_subdirectory(lib/policy)
add_subdirectory(lib/history)
add_subdirectory(lib/plan)
add_subdirectory(lib/apply)
add_subdirectory(lib/engine)
add_subdirectory(lib/trial)
add_subdirectory(lib/report)
add_subdirectory(lib/remedy)
add_subdirectory(daemon)
add_subdirectory(examples)
add_subdirectory(config)
add_subdirectory(systemd)
add_subdirectory(man)
add_subdirectory(completion)

if(BUILD_TESTING)
  add_subdirectory(benchmarks)
  find_package(GTest)
  if(GTest_FOUND)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
