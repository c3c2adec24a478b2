nvmebalance_library(model
  SOURCES
    activity.cpp
    change.cpp
    irq_list.cpp
    kind.cpp
    processors.cpp
    reason.cpp
    rss_table.cpp
    setting.cpp
    volume.cpp
  PUBLIC nb_base)
