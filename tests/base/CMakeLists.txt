nvmebalance_test(base SOURCES cpu_set_test.cpp text_test.cpp LIBRARIES nb_base)
