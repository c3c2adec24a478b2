nvmebalance_test(volumes
  SOURCES capture_test.cpp data_test.cpp paths_test.cpp reading_test.cpp rule_test.cpp
  LIBRARIES nb_capture nb_examples nb_report nlohmann_json::nlohmann_json)
