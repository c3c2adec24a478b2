nvmebalance_library(levers
  SOURCES
    driver.cpp
    ethtool.cpp
    file.cpp
    interrupt.cpp
    irq.cpp
    irqbalance.cpp
    module.cpp
    system_calls.cpp
    thread.cpp
  PUBLIC nb_discover)
