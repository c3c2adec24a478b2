nvmebalance_test(discover
  SOURCES
    captures_test.cpp
    damage_test.cpp
    netlink_test.cpp
    network_test.cpp
    pcie_test.cpp
    processors_test.cpp
    setting_test.cpp
    tcp_test.cpp
  LIBRARIES nb_examples nb_capture nlohmann_json::nlohmann_json)
