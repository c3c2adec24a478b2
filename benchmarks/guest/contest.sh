# shellcheck shell=bash
# Runs the contenders through one row and prints the raw trace, which ../score.awk scores on the host.
# Lines that start with @ tell it what follows.
#
# A SPOT is SERIAL@CPU: one submitter. A TURN is the spots that run together. A stay is one workload on one turn.
workloads=(4k-read 4k-write 256k-read 256k-write)
iops=40   # of each spot
settle=10 # seconds of each stay in which a daemon may move things
steady=5  # seconds that follow
# shellcheck disable=SC2034 # for the guests that measure cost
whole_cycle=600 # seconds that hold one of nvmebalance's timed readings of the machine

install /job/files/pace /usr/local/bin/
policy
declare -A disks first_mask first_cpu

# udev would read a disk again, from any CPU, each time that a writer closes it.
mkdir -p /run/udev/rules.d
echo 'SUBSYSTEM=="block", OPTIONS:="nowatch"' >/run/udev/rules.d/99-contest.rules
udevadm control --reload
udevadm trigger --settle --subsystem-match=block --sysname-match='nvme*'

submit() { # TURN WORKLOAD IOPS SECONDS: prints "REQUESTS CPU_NANOSECONDS" for each spot
  local spot job jobs=()
  for spot in $1; do
    taskset -c "${spot#*@}" pace "/dev/${disks[${spot%@*}]}" "${2#*-}" $((${2%k-*} * 1024)) "$3" "$4" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job" || fail "the load on $1 failed"; done
}

find_disks() { # TURN...
  local turn spot
  for turn; do
    for spot in $turn; do disks[${spot%@*}]=$(disk "${spot%@*}") || fail "no disk for $spot"; done
  done
}

remember_vectors() {
  local path
  first_mask=() first_cpu=()
  for path in /proc/irq/*/smp_affinity_list; do read -r "first_mask[$path]" <"$path"; done
  for path in /proc/irq/*/{nvme*q[1-9]*,virtio*-input.*,host?-*[xX]-*}; do
    [[ ! -d $path ]] || read -r "first_cpu[${path%/*}]" <"${path%/*}/effective_affinity_list"
  done
}

holds() { # FILE VALUE
  local value
  read -r value <"$1"
  [[ $value == "$2" ]]
}

# On x86 a vector moves at its next interrupt, and only if its CPU is outside the new mask.
put_vectors_back() { # TURN...
  local path
  for path in "${!first_cpu[@]}"; do
    holds "$path/effective_affinity_list" "${first_cpu[$path]}" || echo "${first_cpu[$path]}" >"$path/smp_affinity_list"
  done
  submit "$*" 4k-read $iops 0.2 >/dev/null
  [[ -z ${ipi_goal:-} ]] || sleep 2.5 # igb's watchdog fires each idle vector every 2 s
  for path in "${!first_mask[@]}"; do
    holds "$path" "${first_mask[$path]}" || echo "${first_mask[$path]}" >"$path" || fail "cannot put $path back"
  done
  submit "$*" 4k-read $iops 0.2 >/dev/null
  for path in "${!first_cpu[@]}"; do
    holds "$path/effective_affinity_list" "${first_cpu[$path]}" || fail "$path is not back on CPU ${first_cpu[$path]}"
  done
}

# The usual static tuning of host1: its vectors spread over the CPUs, each CPU mapped to the nearest queue, and RFS.
recipe() { # on|off
  local handler queue queues=(/sys/class/net/host1/queues/tx-*) width
  width=$((8 / ${#queues[@]}))
  set_rfs host1 "$([[ $1 == on ]] && echo 4096 || echo 0)"
  for queue in "${queues[@]}"; do
    printf '%x\n' "$([[ $1 == on ]] && echo $((((1 << width) - 1) << ${queue##*-} * width)) || echo 0)" >"$queue/xps_cpus"
  done
  [[ $1 == on ]] || return 0
  for handler in /proc/irq/*/host1-*-*; do echo $((${handler##*-} * width)) >"${handler%/*}/smp_affinity_list"; done
  sleep 2.5
}

irqbalance_options() { echo "IRQBALANCE_ARGS=\"$*\"" >/etc/default/irqbalance; }

start_daemon() { # UNIT: sets $daemon_pid
  systemctl start "$1" || fail "$1 did not start"
  daemon_pid=$(systemctl show --value -p MainPID "$1")
}

stop_daemon() { # UNIT
  [[ -d /proc/$daemon_pid ]] || fail "$1 did not last"
  systemctl stop "$1" || fail "$1 did not stop"
}

cpu_used() { # UNIT: in microseconds, with its threads and children
  local used
  read -r _ used <"/sys/fs/cgroup/system.slice/$1.service/cpu.stat"
  echo "$used"
}

# cost_of UNIT COMMAND...: prints its milliseconds of CPU a minute during COMMAND, and its resident KiB afterwards.
cost_of() {
  local used start
  used=$(cpu_used "$1") start=$(now_ms)
  "${@:2}" >/dev/null
  awk -v used=$(($(cpu_used "$1") - used)) -v elapsed=$(($(now_ms) - start)) \
    '/^VmRSS/ { printf "%.1f %d\n", used * 60 / elapsed, $2 }' "/proc/$daemon_pid/status"
}

trace_finishing_work() { # SCORE
  local probe probes=(nvme_tcp_io_work nvme_tcp_data_ready)
  [[ $1 != interrupt ]] || probes=(blk_mq_complete_request_remote)
  [[ $1 != arrival ]] || probes+=('net/napi_gro_receive_entry=name == "host1"')
  # The request, which pairs a submission with its completion, is this one's second argument.
  # shellcheck disable=SC2016
  [[ -d ${tracing:?}/events/lab/nvme_setup_cmd ]] ||
    echo 'p:lab/nvme_setup_cmd nvme_setup_cmd of=$arg2:x64' >>"$tracing/kprobe_events"
  for probe in nvme_setup_cmd "${probes[@]}" irq_vectors/{reschedule,call_function,call_function_single}_entry; do
    probe_start contest "$probe"
  done
  # A reply of 256k comes in dozens of segments.
  echo 16384 >"$tracing/instances/contest/buffer_size_kb"
}

mark() { echo "$*" >"$tracing/instances/contest/trace_marker"; }

stays() { # SETTLE TURN...
  local workload turn
  for workload in "${workloads[@]}"; do
    for turn in "${@:2}"; do
      mark "stay $workload ${turn##*@} $1"
      submit "$turn" "$workload" $iops $(($1 + steady))
    done
  done
  mark end
}

contend() { # CONTENDER SCORE TURN...
  local cost unit=${1%+module}
  say "  $1"
  trace_finishing_work "$2"
  if [[ $1 == kernel || $1 == recipe ]]; then
    [[ $1 == kernel ]] || recipe on
    stays 0 "${@:3}" >/dev/null # nothing moves, so there is nothing to wait for
    [[ $1 == kernel ]] || recipe off
  else
    [[ $1 != *+module ]] || module_load
    watch_writes "$unit" contest
    start_daemon "$unit"
    # It starts under the last turn, so that the first stay begins with a move like all others.
    submit "${*: -1}" 4k-read $iops $settle >/dev/null
    cost=$(cost_of "$unit" stays $settle "${@:3}") || exit
    echo 0 >"$tracing/instances/contest/tracing_on"
    stop_daemon "$unit"
    [[ $1 != *+module ]] || module_unload
  fi
  not grep -q '^overrun: [1-9]' "$tracing"/instances/contest/per_cpu/*/stats || fail "the tracer lost events"
  echo "@contender $1 ${cost:-}"
  trace_stop contest
  put_vectors_back "${@:3}"
}

print_domains() { # of CPUs 0, 1 and so on. Work is local if it is in its submitter's domain.
  local cpu path link domains=()
  for cpu in $(expand_cpus "$(</sys/devices/system/cpu/online)"); do
    path=/sys/devices/system/cpu/cpu$cpu link=("/sys/devices/system/cpu/cpu$cpu"/node*)
    if [[ $cpu == "${spinner_on:-}" ]]; then
      domains+=(spinner)
    elif [[ ${by_cache:-} ]]; then
      domains+=("$(<"$path/cache/index3/shared_cpu_list")")
    else
      domains+=("${link[0]##*node}")
    fi
  done
  echo "@domains ${domains[*]}"
}

# row TITLE SCORE CEILING TURN...
#   SCORE    interrupt: the handler against each request's submitter
#            path:      the lower of worker and receive path, against the submitter
#            arrival:   the same, and the NIC's interrupt too
#   CEILING  the most that any placement can reach, in percent
# Variables change a row:
#   whole_stays=1   the time to settle is scored too
#   with_module=1   nvmebalance also runs with the kernel module
#   by_cache=1      local means in the submitter's L3, not just on its node
#   spinner_on=CPU  a program keeps that CPU busy, and work there is not local
#   ipi_goal=SHARE  the static recipe runs too, and nvmebalance may take this share of the kernel's IPIs
row() {
  local contender since
  say "$1"
  since=$(now_ms)
  find_disks "${@:4}"
  remember_vectors
  print_domains
  echo "@ipi-goal ${ipi_goal:--}"
  echo "@row $2 $3 ${whole_stays:-0} $1"
  irqbalance_options --interval 1
  [[ -z ${spinner_on:-} ]] || spin "$spinner_on"
  for contender in kernel irqbalance ${ipi_goal:+recipe} nvmebalance ${with_module:+nvmebalance+module}; do
    contend "$contender" "$2" "${@:4}"
  done
  [[ -z ${spinner_on:-} ]] || unload
  # Its own account explains a miss.
  service_log -o short-monotonic --since "-$((($(now_ms) - since) / 1000))s" | sed 's/^/# /'
}

connect_over_jumbo_frames() { # SERIAL [OPTION=VALUE]...
  ip link set host1 mtu 9000
  at_target ip link set target1 mtu 9000
  tcp_connect "$1" 1 "${@:2}"
}

echo "@versions Linux $(uname -r), irqbalance $(dpkg-query -W -f '${Version}' irqbalance)"
