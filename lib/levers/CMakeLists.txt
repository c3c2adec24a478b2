pkg_check_modules(systemd REQUIRED IMPORTED_TARGET GLOBAL libsystemd)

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
    systemd.cpp
    thread.cpp
    unit.cpp
  PUBLIC nb_discover
  PRIVATE PkgConfig::systemd)
