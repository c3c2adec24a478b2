nvmebalance_test(plan
  SOURCES advice_test.cpp attention_test.cpp binding_test.cpp caches_test.cpp fabric_property_test.cpp guard_test.cpp healthy_test.cpp
          interrupts_test.cpp irqbalance_test.cpp managed_test.cpp module_test.cpp network_test.cpp overload_test.cpp pacing_test.cpp
          policy_effect_test.cpp property_test.cpp receive_test.cpp units_test.cpp workers_test.cpp
  LIBRARIES nb_plan nb_examples)
