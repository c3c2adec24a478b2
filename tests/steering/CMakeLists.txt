nvmebalance_test(steering
  SOURCES drivers_test.cpp observe_test.cpp plan_test.cpp write_test.cpp
  LIBRARIES nb_apply nb_capture nb_engine nb_examples nb_observe nb_plan Threads::Threads)
