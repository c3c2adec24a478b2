nvmebalance_test(advice
  SOURCES command_test.cpp fit_test.cpp remedy_test.cpp wording_test.cpp
  LIBRARIES nb_capture nb_examples nb_remedy nlohmann_json::nlohmann_json)
add_dependencies(advice_test nvmebalance)
