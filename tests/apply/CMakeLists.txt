nvmebalance_test(apply
  SOURCES
    crash_test.cpp
    irqbalance_test.cpp
    journal_test.cpp
    module_test.cpp
    writer_test.cpp
  LIBRARIES nb_apply nb_plan nb_examples Threads::Threads)
