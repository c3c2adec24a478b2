nvmebalance_test(history
  SOURCES
    ledger_test.cpp
  LIBRARIES nb_history)
