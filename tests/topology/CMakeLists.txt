nvmebalance_test(topology
  SOURCES
    captures_test.cpp
    device_node_test.cpp
    firmware_test.cpp
    locate_test.cpp
    pci_test.cpp
    probe_test.cpp
  LIBRARIES nb_capture nb_examples nb_topology)
add_dependencies(topology_test nvmebalance)
