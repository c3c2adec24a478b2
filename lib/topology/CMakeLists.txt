pkg_check_modules(numa REQUIRED IMPORTED_TARGET numa)

nvmebalance_library(topology
  SOURCES
    device_node.cpp
    distance.cpp
    latency.cpp
    location.cpp
    pci_evidence.cpp
    probe.cpp
    this_thread.cpp
    time_reads.cpp
  PUBLIC nb_discover
  PRIVATE PkgConfig::numa)
