nvmebalance_test(observe
  SOURCES
    interrupt_counts_test.cpp
    latency_test.cpp
    obstacles_test.cpp
    suppose_test.cpp
    tallies_test.cpp
    traffic_test.cpp
    units_test.cpp
  LIBRARIES nb_observe nb_examples)
