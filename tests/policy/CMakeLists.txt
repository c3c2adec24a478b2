nvmebalance_test(policy SOURCES install_test.cpp load_test.cpp parse_test.cpp rule_test.cpp
                 LIBRARIES nb_policy nb_discover)
target_compile_definitions(policy_test PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}")
