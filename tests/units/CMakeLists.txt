nvmebalance_test(units
  SOURCES
    placement_test.cpp
    reading_test.cpp
    watch_test.cpp
  LIBRARIES nb_engine nb_report nb_examples)
