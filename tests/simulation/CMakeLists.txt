nvmebalance_test(simulation
  SOURCES burst_test.cpp daemon_test.cpp optimum_test.cpp peak_test.cpp saturation_test.cpp trial_test.cpp
  LIBRARIES nb_engine nb_trial nb_examples)
target_compile_definitions(simulation_test PRIVATE NVMEBALANCE_SANITIZED=$<IF:$<BOOL:${NVMEBALANCE_SANITIZE}>,true,false>)
