nvmebalance_library(model
  SOURCES
    activity.cpp
    irq_list.cpp
    processors.cpp
    reason.cpp
    setting.cpp
  PUBLIC nb_base)
