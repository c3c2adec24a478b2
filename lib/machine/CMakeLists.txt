pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.8)
pkg_check_modules(libmnl REQUIRED IMPORTED_TARGET libmnl)

nvmebalance_library(machine
  SOURCES
    block_mounts.cpp
    block_stack.cpp
    cpu_groups.cpp
    device_files.cpp
    directory_root.cpp
    file_size.cpp
    find_controllers.cpp
    firmware.cpp
    firmware_tables.cpp
    interrupt_names.cpp
    irq_list.cpp
    irqbalance.cpp
    kernel.cpp
    links.cpp
    memory_root.cpp
    netlink.cpp
    pci.cpp
    probe_store.cpp
    processors.cpp
    queue_grant.cpp
    read.cpp
    read_controller.cpp
    read_nic.cpp
    read_processors.cpp
    read_routes.cpp
    read_tcp.cpp
    recheck.cpp
    setting.cpp
    vector_reader.cpp
  PUBLIC nb_base
  PRIVATE PkgConfig::hwloc PkgConfig::libmnl)
