nvmebalance_test(fs SOURCES deadline_test.cpp root_test.cpp LIBRARIES nb_discover)
