nvmebalance_test(root SOURCES root_test.cpp LIBRARIES nb_machine)
