# shellcheck shell=bash
# The service with the module: the managed vector of the drive oneq, and the bound worker of the subsystem remote.

find_first_cpus() { # sets the probe `vector`, and the CPUs that the kernel chose
  local irq
  irq=$(queue_irq oneq 1)
  vector=nvme_irq=$irq first_vector=$(lands_on "$irq") first_worker=0
}

start_both_loads() { # VECTOR_CPU WORKER_CPU
  load "$1" "$(disk oneq)" --rate_iops=150
  drive_load=$!
  load "$2" "$(disk remote)" --rate_iops=150
  tcp_load=$!
}

submit_from() { # VECTOR_CPU WORKER_CPU
  move_load "$drive_load" "$1"
  move_load "$tcp_load" "$2"
}

node_cpus_of() { cat "/sys/devices/system/cpu/cpu$1"/node*/cpulist; } # CPU

expect_both_follow() { # WHAT VECTOR_CPU WORKER_CPU COMMAND...: the CPUs are the submitters'
  local start name
  probe_start vector "$vector"
  probe_start worker "${worker:?}"
  "${@:4}"
  start=$(now_ms)
  sleep 6
  for name in vector worker; do echo 0 >"${tracing:?}/instances/$name/tracing_on"; done
  for name in vector worker; do trace_stop $name | calls >/run/$name; done
  expect "$1, ms until the vector is on the submitter's node" \
    "$(settled_after "$(node_cpus_of "$2")" "$start" $((start + 6000)) </run/vector)" -le 5000
  expect "$1, ms until the worker is on the submitter's own CPU" \
    "$(settled_after "$3" "$start" $((start + 6000)) </run/worker)" -le 5000
}

expect_both_at_first() { # WHAT
  expect "$1, % of the vector on CPU $first_vector" "$(share "$vector" "$first_vector")" -ge 95
  expect "$1, % of the worker on CPU $first_worker" "$(share "$worker" "$first_worker")" -ge 95
}

inline_sends() { # the percentage of commands that are sent as they are queued, without waking the worker
  # shellcheck disable=SC2016
  [[ -d $tracing/events/lab/sent ]] || echo 'r:lab/sent nvme_tcp_try_send result=$retval:s32' >>"$tracing/kprobe_events"
  trace_start sent lab/sent 'result > 0'
  sleep 1
  trace_stop sent | awk -v fewest="${fewest_calls:?}" '!/nvme_tcp_io_work/ { inline++ }
    END { print NR < fewest ? "too-few-calls" : int(100 * inline / NR) }'
}
