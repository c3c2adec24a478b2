# shellcheck shell=bash
# Measurements by the kernel's own tracer, never by the product.
#
# A PROBE is a kernel function, alone or with the first argument that it must have: nvme_irq, nvme_irq=35.
#   nvme_irq=IRQ   the PCIe handler       nvme_tcp_io_work   the TCP worker    nvme_tcp_data_ready   the receive path
tracing=/sys/kernel/tracing
fewest_calls=50

define_probe() { # FUNCTION: as the event lab/FUNCTION
  [[ -d $tracing/events/lab/$1 ]] || echo "p:lab/$1 $1 of=\$arg1:x64" >>$tracing/kprobe_events
}

drop_probe() { # FUNCTION: before its module unloads, since a probe then stays defined but never fires again
  [[ ! -d $tracing/events/lab/$1 ]] || echo "-:lab/$1" >>$tracing/kprobe_events
}

# trace_start NAME EVENT [FILTER]: records EVENT (GROUP/NAME) in the trace buffer NAME, beside any earlier ones.
trace_start() {
  local buffer=$tracing/instances/$1
  if [[ ! -d $buffer ]]; then
    mkdir "$buffer"
    echo boot >"$buffer/trace_clock" # the clock of now_ms
  fi
  echo "${3:-0}" >"$buffer/events/$2/filter" || fail "cannot filter $2 by ${3:-}"
  echo 1 >"$buffer/events/$2/enable" || fail "cannot trace $2"
}

trace_stop() { # NAME: prints what was recorded
  local buffer=$tracing/instances/$1
  echo 0 >"$buffer/tracing_on"
  grep -v '^#' "$buffer/trace"
  echo 0 >"$buffer/events/enable"
  rmdir "$buffer"
}

probe_start() { # NAME PROBE. A PROBE with a slash is a tracepoint: block/block_rq_complete=FILTER.
  local target=${2%%=*} value=
  [[ $2 != *=* ]] || value=${2#*=}
  if [[ $target == */* ]]; then
    trace_start "$1" "$target" "$value"
  else
    define_probe "$target"
    trace_start "$1" "lab/$target" "${value:+of == $value}"
  fi
}

record() { # PROBE SECONDS: prints "MILLISECONDS CPU LAST_FIELD" for each call
  local name=record$BASHPID
  probe_start $name "$1"
  sleep "$2"
  trace_stop $name | calls
}

calls() { # turns trace lines into "MILLISECONDS CPU LAST_FIELD"
  awk 'match($0, /\[[0-9]+\] [^ ]+ +[0-9.]+:/) {
    split(substr($0, RSTART + 1, RLENGTH - 2), head, /[] ]+/)
    printf "%d %d %s\n", head[3] * 1000, head[1], $NF
  }'
}

percent_on() { # CPULIST: of the calls on standard input
  awk -v cpus=" $(expand_cpus "$1") " -v fewest=$fewest_calls '
    index(cpus, " " $2 " ") { near++ }
    END { print NR < fewest ? "too-few-calls" : int(100 * near / NR) }'
}

share() { # PROBE CPULIST [SECONDS]: the percentage of calls that run on CPULIST
  record "$1" "${3:-1}" | percent_on "$2"
}

# shares FUNCTION CPULIST [SECONDS]: the same for each busy vector, queue or socket (the function's
# first argument), busiest first. Give each load its own rate to tell them apart.
shares() {
  record "$1" "${3:-2}" | awk -v cpus=" $(expand_cpus "$2") " -v fewest=$fewest_calls '
    { all[$3]++; near[$3] += index(cpus, " " $2 " ") > 0 }
    END { for (of in all) if (all[of] >= fewest) print all[of], int(100 * near[of] / all[of]) }' |
    sort -rn | cut -d' ' -f2 | xargs
}

# settled_after CPULIST START_MS END_MS: from the calls on standard input, the milliseconds from START_MS
# until every half second had 95% on CPULIST; "never" unless that held, under load, for the last second.
settled_after() {
  awk -v cpus=" $(expand_cpus "$1") " -v start="$2" -v last=$((($3 - $2) / 500 - 1)) -v fewest=$fewest_calls '
    $1 >= start { slot = int(($1 - start) / 500); all[slot]++; near[slot] += index(cpus, " " $2 " ") > 0 }
    END {
      for (slot = last; slot >= 0 && all[slot] && 100 * near[slot] >= 95 * all[slot]; slot--) calls += all[slot]
      print (last - slot >= 2 && calls >= fewest ? (slot + 1) * 500 : "never")
    }'
}

# converge PROBE CPULIST [COMMAND...]: runs COMMAND, then prints the milliseconds from its end until 95%
# of the calls ran on CPULIST for good. It watches for 6 s, so 5000 is the most that it can print.
converge() {
  local name=converge$BASHPID start
  probe_start $name "$1"
  "${@:3}" >&2
  start=$(now_ms)
  sleep 6
  trace_stop $name | calls | settled_after "$2" "$start" $((start + 6000))
}

# Records each attempt by the product to write to /proc or /sys, or to move a thread, refused ones too.
watch_writes() { # [PROGRAM [TRACE BUFFER]]
  if [[ ! -d $tracing/events/lab/write_proc ]]; then
    # shellcheck disable=SC2016
    printf '%s\n' 'p:lab/write_proc proc_reg_write text=+0($arg2):ustring' 'p:lab/write_sys kernfs_fop_write_iter' \
      'p:lab/write_sysctl proc_sys_write' >>$tracing/kprobe_events
  fi
  local event writer="comm ~ \"${1:-nvmebalance}*\"" buffer=${2:-writes}
  for event in lab/write_{proc,sys,sysctl}; do trace_start "$buffer" "$event" "$writer"; done
  # libnuma and hwloc may bind the caller itself, which is pid 0.
  trace_start "$buffer" syscalls/sys_enter_sched_setaffinity "$writer && pid != 0"
}

writes_seen() { # since watch_writes, which this ends; the attempts themselves go to standard error
  trace_stop writes | awk 'NR <= 10 && /nvmebalance/ { print "        " $0 >"/dev/stderr" } /nvmebalance.*\[[0-9]+\]/ { n++ } END { print n + 0 }'
}

# A harm that is real: the tracer takes many stack traces of each such call, until `trace_stop harm`.
slow_down() { # FUNCTION FILTER
  local number
  for number in {1..20}; do echo "p:harm/trace$number $1"; done >>"$tracing/kprobe_events"
  trace_start harm harm "$2" # by a filter, as tracing_cpumask drops a stack trace only after taking it
  echo 16 >"$tracing/instances/harm/buffer_size_kb"
  echo 1 >"$tracing/instances/harm/options/stacktrace"
}
