nvmebalance_test(history
  SOURCES
    reconcile_test.cpp
  LIBRARIES nb_history)
