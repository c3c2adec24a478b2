nvmebalance_test(base SOURCES allowance_test.cpp cpu_set_test.cpp text_test.cpp LIBRARIES nb_base)
