nvmebalance_test(fs SOURCES root_test.cpp LIBRARIES nb_discover)
