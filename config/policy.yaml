# The policy of nvmebalance; see nvmebalance.yaml(5).
#
# Every key is optional, and the values here are the defaults. Files in policy.d/*.yaml are read after this
# one, in name order: their values win and their rules and applications are appended.
#
# After a change:  nvmebalance check-config && systemctl reload nvmebalance

version: 1

# enforce: write what the plan says.
# observe: write nothing more, and keep what is in place. With a reload, this pauses the service.
mode: enforce

# Where a controller's interrupts and workers go.
# submitters: beside the CPUs that submit its I/O.
# device:     on the device's node.
# spread:     evenly, whoever submits.
# ignore:     wherever they are.
strategy: submitters

# How often the daemon checks whether the load has moved. It needs a unit: ms, s, min or h.
interval: 1s

# CPUs that get no work, beyond those that the kernel isolates. Write 0-2 or [0, 1, 2].
exclude_cpus: []

# How submitters are seen.
# auto:     bpf if the host allows it, else counters.
# bpf:      a BPF program; it is an error if that cannot be loaded.
# counters: perf counters on a tracepoint, else interrupt counts.
# off:      not at all.
observer: auto

# Whether the NICs under NVMe-TCP are steered too, which affects their other traffic.
# auto:   only while most of a NIC's traffic is NVMe-TCP.
# always: whatever else it carries.
# off:    never.
network: auto

# Undo a move after which the same load is clearly slower, and wait before trying it again.
guard: true

# Put the original values back when the daemon stops.
restore_on_exit: true

# Override tuning by other people and programs.
takeover: false

# Allow settings that cannot be handed back to the kernel: an NVMe-TCP queue's io_cpu.
irreversible: false

# Prometheus metrics. By default no port is opened and no file is written.
#metrics:
#  listen: 127.0.0.1:9887
#  textfile: /var/lib/prometheus/node-exporter/nvmebalance.prom

# Exceptions for some controllers; the first rule that matches wins.
# A match has globs on name, transport, address, serial, model and nqn, and a path; all must fit.
#rules:
#  - match: {path: /srv/db}   # a mount point, a path below one, or a block device
#    cpus: 8-15
#  - match: {transport: tcp, nqn: "nqn.2020-01.example:db*"}
#    cpus: 64-71         # the only CPUs for this controller's work
#  - match: {address: "0000:3b:00.0"}
#    node: 1             # where the device is, if firmware does not say
#    strategy: device

# Services to draw towards the node of their drives, for as long as it has room. No other is ever moved.
# Measure one first: nvmebalance trial --unit UNIT
#applications:
#  - unit: "postgresql@*.service"
