pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(libmnl REQUIRED IMPORTED_TARGET libmnl)

nvmebalance_library(discover
  SOURCES
    block/block_mounts.cpp
    block/block_stack.cpp
    block/device_names.cpp
    block/read_volumes.cpp
    cgroup/read_applications.cpp
    cgroup/unit_groups.cpp
    cpu/cpu_groups.cpp
    cpu/read_processors.cpp
    device_files.cpp
    irq/interrupt_names.cpp
    irq/irqbalance.cpp
    irq/vector_reader.cpp
    kernel.cpp
    net/ethtool.cpp
    net/netlink.cpp
    net/nic_drivers.cpp
    net/read_nic.cpp
    net/read_routes.cpp
    net/read_sockets.cpp
    net/read_steering.cpp
    net/served_queues.cpp
    net/steering_state.cpp
    nvme/find_controllers.cpp
    nvme/probe_store.cpp
    nvme/queue_grant.cpp
    nvme/read_connector.cpp
    nvme/read_controller.cpp
    nvme/read_module.cpp
    nvme/read_tcp.cpp
    nvme/remedy_record.cpp
    pci/firmware.cpp
    pci/firmware_tables.cpp
    pci/read_pci.cpp
    read.cpp
    recheck.cpp
  PUBLIC nb_fs nb_model
  PRIVATE PkgConfig::hwloc PkgConfig::libmnl)
