nvmebalance_test(report SOURCES harms_test.cpp json_test.cpp metrics_test.cpp status_test.cpp table_test.cpp LIBRARIES nb_report nlohmann_json::nlohmann_json)
nvmebalance_test(script SOURCES script_test.cpp LIBRARIES nb_report)
nvmebalance_test(manual SOURCES manual_test.cpp LIBRARIES nb_report nb_arguments nlohmann_json::nlohmann_json)
target_include_directories(manual_test PRIVATE ${PROJECT_SOURCE_DIR}/daemon)
