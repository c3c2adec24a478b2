# shellcheck shell=bash
# NVMe-TCP against the kernel's own target, which lives in a network namespace at the far end of emulated wires.
# Wire N joins our interface hostN to the target's targetN. On network N we are 10.0.N.1, and the target is 10.0.N.2.
nvmet=/sys/kernel/config/nvmet
tcp_workqueue=/sys/devices/virtual/workqueue/nvme_tcp_wq
worker=nvme_tcp_io_work
receive=nvme_tcp_data_ready
arrival='net/netif_receive_skb=name ~ "host*"'

at_target() { nsenter --net=/run/netns/target "$@"; }

lay_wires() {
  local path mac
  modprobe -qa nvmet-tcp nvme-fabrics vmxnet3 igb
  udevadm settle
  ip netns add target
  for path in /sys/class/net/e*; do
    read -r mac <"$path/address"
    case $mac in
      *:01:0?) ip link set "${path##*/}" name "host${mac: -1}" ;;
      *:02:0?) ip link set "${path##*/}" name "target${mac: -1}" netns target ;;
    esac
  done
}

add_network() { # NUMBER OUR_INTERFACE TARGET_INTERFACE
  ip -batch - <<<"address add 10.0.$1.1/24 dev $2
    link set $2 up"
  at_target ip -batch - <<<"address add 10.0.$1.2/24 dev $3
    link set $3 up"
}

add_port() { # PORT ADDRESS: it listens on TCP port 4420 + PORT
  local port=$nvmet/ports/$1 family=ipv4
  [[ $2 != *:* ]] || family=ipv6
  mkdir "$port"
  echo $family >"$port/addr_adrfam"
  echo tcp >"$port/addr_trtype"
  echo "$2" >"$port/addr_traddr"
  echo $((4420 + $1)) >"$port/addr_trsvcid"
}

add_subsystem() { # SERIAL: one namespace of 16 MiB in memory. SERIAL is the NQN too.
  local subsystem=$nvmet/subsystems/$1 disk=/sys/kernel/config/nullb/$1
  modprobe null_blk nr_devices=0
  mkdir -p "$disk" "$subsystem/namespaces/1"
  echo 16 >"$disk/size"
  # Without a device's latency, an emulated reply often overtakes the worker that is still sending its command.
  echo 2 >"$disk/irqmode"
  echo 1000000 >"$disk/completion_nsec"
  echo 1 >"$disk/memory_backed"
  echo 1 >"$disk/power"
  [[ -b /dev/$1 ]] || ln -s "nullb$(<"$disk/index")" "/dev/$1" # Linux 5.10 numbers the disk
  echo 1 >"$subsystem/attr_allow_any_host"
  echo "$1" 2>/dev/null >"$subsystem/attr_serial" # Linux 5.10 takes only a number, so there the NQN finds the drive
  echo -n "/dev/$1" >"$subsystem/namespaces/1/device_path"
  echo 1 >"$subsystem/namespaces/1/enable" || fail "cannot serve $1"
}

# The port listens in the namespace of whoever links the first subsystem to it.
offer() { at_target ln -s "$nvmet/subsystems/$1" "$nvmet/ports/$2/subsystems/"; } # SERIAL PORT

withdraw() { rm "$nvmet/ports/$2/subsystems/$1"; } # SERIAL PORT: its connections there are cut

tcp_target() { # SERIAL...: serves each on port 1, over wire 1
  local serial
  lay_wires
  add_network 1 host1 target1
  add_port 1 10.0.1.2
  for serial; do add_subsystem "$serial" && offer "$serial" 1; done
}

# tcp_connect SERIAL PORT [OPTION=VALUE]...: one I/O queue unless told otherwise. Sets $connected to the controller.
tcp_connect() {
  local address fabrics reply options
  read -r address <"$nvmet/ports/$2/addr_traddr"
  printf -v options %s, transport=tcp "traddr=$address" "trsvcid=$((4420 + $2))" "nqn=$1" nr_io_queues=1 "${@:3}"
  exec {fabrics}<>/dev/nvme-fabrics
  echo "${options%,}" >&$fabrics || fail "cannot connect: $options"
  IFS=, read -r reply _ <&$fabrics
  exec {fabrics}>&-
  connected=nvme${reply#instance=}
  wait_for compgen -G "/sys/class/nvme/$connected/nvme*n1/mq" >/dev/null
  wait_for has_disk "$1"
}

tcp_disconnect() { echo 1 >"/sys/class/nvme/$1/delete_controller"; } # CONTROLLER

has_state() { [[ $(<"/sys/class/nvme/$1/state") == "$2" ]]; } # CONTROLLER STATE

nic_irqs() { # INTERFACE
  local device=/sys/class/net/$1/device
  [[ -d $device/msi_irqs ]] || device+=/..
  # The test driver is no PCI device.
  [[ -d $device/msi_irqs ]] || compgen -G "/proc/irq/*/$1-*" | cut -d/ -f4
  for device in "$device"/msi_irqs/*; do
    [[ ! -e /proc/irq/${device##*/}/smp_affinity_list ]] || echo "${device##*/}"
  done
}

move_nic() { # INTERFACE CPU: all its vectors
  local irq
  for irq in $(nic_irqs "$1"); do set_affinity "$irq" "$2"; done
}

nic_settings() { # INTERFACE...: every network lever, to compare before and after
  local nic irq files=(/proc/sys/net/core/rps_sock_flow_entries)
  for nic; do
    files+=("/sys/class/net/$nic"/queues/*/{rps_cpus,rps_flow_cnt,xps_cpus})
    for irq in $(nic_irqs "$nic"); do files+=("/proc/irq/$irq/smp_affinity_list"); done
  done
  grep -s . "${files[@]}"
  return 0
}

worker_settings() { grep -s . $tcp_workqueue/{cpumask,affinity_scope,affinity_strict} /sys/module/nvme_tcp/parameters/*; }

settings_are() { [[ $("${@:2}") == "$1" ]]; } # EARLIER_OUTPUT COMMAND...

# The control run: no packet arrives on CPULIST, and both parts miss every goal. Neither is at 0, as an unbound worker
# also runs to send, woken by the submitter, and a worker that holds its socket receives for it meanwhile.
expect_remote_path() { # WHAT CPULIST
  expect "$1, arriving packets %" "$(share "$arrival" "$2")" -le 5
  expect "$1, worker %" "$(share $worker "$2")" -lt 90
  expect "$1, receive %" "$(share $receive "$2")" -lt 90
}

# expect_path_follows WHAT CPULIST COMMAND...: worker and receive path are on CPULIST within 5 s of COMMAND, and stay.
expect_path_follows() {
  local start part
  probe_start worker $worker
  probe_start receive $receive
  "${@:3}"
  start=$(now_ms)
  sleep 6
  for part in worker receive; do echo 0 >"${tracing:?}/instances/$part/tracing_on"; done
  for part in worker receive; do
    trace_stop $part | calls >/run/calls
    expect "$1, ms until the $part is at 95%" "$(settled_after "$2" "$start" $((start + 6000)) </run/calls)" -le 5000
    expect "$1, $part % in the last second" \
      "$(awk -v from=$((start + 5000)) '$1 >= from' /run/calls | percent_on "$2")" -ge 95
  done
}

# expect_true_report WHAT SERIAL CPULIST: the figures of `status`, or of `plan` while there is no daemon, are within
# 5 points of the tracer's for the same time.
expect_true_report() {
  local part reported traced parts end command=(plan --observe 3s) length=3000
  probe_start worker nvme_tcp_recv_skb # the product counts where replies are read, and not the runs that only send
  probe_start receive $receive
  if systemctl -q is-active nvmebalance; then command=(status) length=1000 && sleep 1.5; fi
  parts=$(report "$2" .locality.parts "${command[@]}")
  end=$(($(now_ms) - 300))
  for part in worker receive; do
    reported=$(jq ".$part * 100 | round" <<<"$parts")
    traced=$(trace_stop $part | calls | awk -v from=$((end - length)) -v end="$end" '$1 > from && $1 < end' | percent_on "$3")
    check "$1, $part: ${command[0]} says $reported%, the tracer $traced%" \
      test "$traced" -ge $((${reported:--99} - 5)) -a "$traced" -le $((${reported:--99} + 5))
  done
}
