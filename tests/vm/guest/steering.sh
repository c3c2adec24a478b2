# shellcheck shell=bash
# Where each NVMe-TCP flow arrives, by the kernel's tracer. A packet's hash tells its flow. The loads read blocks of
# different sizes, so the longest packet with that hash tells the load, and flow_cpus the CPU that it should arrive on.
flow_cpus=()
rulenic=/sys/module/rulenic/parameters

load_flows() { # DISK IOPS CPU...: up to three loads
  local cpu size=0
  flow_cpus=("${@:3}")
  for cpu in "${flow_cpus[@]}"; do load "$cpu" "$1" "--bs=$((size += 512))" "--rate_iops=$2"; done
}

watch_arrivals() {
  trace_start arrivals net/napi_gro_receive_entry 'name ~ "host*"'
  trace_start arrivals net/napi_gro_frags_entry 'name ~ "host*"'
}

arrivals_seen() { # since watch_arrivals: prints "MILLISECONDS CPU WANTED_CPU HASH" for each packet
  trace_stop arrivals | awk -v cpus="${flow_cpus[*]}" '
    match($0, /\[[0-9]+\] [^ ]+ +[0-9.]+:/) {
      split(substr($0, RSTART + 1, RLENGTH - 2), head, /[] ]+/)
      line[++n] = sprintf("%d %d", head[3] * 1000, head[1])
      hash[n] = substr($0, index($0, " hash=") + 6, 10)
      size = substr($0, index($0, " len=") + 5, 5) + 0
      if (size > longest[hash[n]]) longest[hash[n]] = size
    }
    END {
      split(cpus, wanted, " ")
      for (i = 1; i <= n; i++) {
        size = longest[hash[i]]
        if (size > 512) print line[i], wanted[size < 1024 ? 1 : size < 1400 ? 2 : 3], hash[i]
      }
    }'
}

# hits cpu|node: turns arrivals into calls on "CPU" 1 if they are where they should be, and 0 if not.
hits() { awk -v width="$([[ $1 == cpu ]] && echo 1 || echo 4)" '{ print $1, int($2 / width) == int($3 / width) }'; }

arrival_share() { # cpu|node
  watch_arrivals
  sleep 1
  arrivals_seen | hits "$1" | percent_on 1
}

# Two flows in one of the 128 slots cannot be parted. That is the case for one set of three connections in 43.
share_a_slot() { # the arrivals on standard input
  local hash
  cut -d' ' -f4 | sort -u | while read -r hash; do echo $((hash % 128)); done | sort | uniq -d | grep -q .
}

part_flows() { # SERIAL: reconnects until each flow has a slot of its own
  while watch_arrivals && sleep 0.5 && arrivals_seen | share_a_slot; do reset_controller "$1"; done
}

watch_steering() { # COMMAND...: leaves the next 6 s of arrivals in /run/arrivals, and sets $watched_from
  "$@"
  watched_from=$(now_ms)
  watch_arrivals
  sleep 6
  arrivals_seen >/run/arrivals
}

judge_steering() { # WHAT cpu|node
  expect "$1, ms until 95% arrive on their $2" \
    "$(hits "$2" </run/arrivals | settled_after 1 "$watched_from" $((watched_from + 6000)))" -le 5000
  expect "$1, flows that arrive in the last second" \
    "$(awk -v from=$((watched_from + 5000)) '$1 >= from && !seen[$3]++' /run/arrivals | wc -l)" -eq ${#flow_cpus[@]}
}

expect_steered() { # WHAT cpu|node COMMAND...: within 5 s of COMMAND, and for good
  watch_steering "${@:3}"
  judge_steering "$1" "$2"
}

expect_steered_after_reconnect() { # SERIAL cpu|node
  while watch_steering reset_controller "$1" && share_a_slot </run/arrivals; do say "two flows share a slot"; done
  judge_steering "after a reconnect" "$2"
}

rps_ipis() { record rps_trigger_softirq 1 | wc -l; } # in a second

# The loads have equal rates, so `status` weighs their flows alike.
expect_true_arrival() { # WHAT SERIAL
  local reported traced
  watch_arrivals
  reported=$(report "$2" '.locality.parts.arrival * 100 | round' status)
  sleep 0.5
  traced=$(arrivals_seen | awk '{ all[$3]++; near[$3] += int($2 / 4) == int($3 / 4) }
    END { for (cpu in all) { sum += near[cpu] / all[cpu]; flows++ }; print flows ? int(100 * sum / flows) : -99 }')
  check "$1: status says that $reported% arrive on their node, the tracer $traced%" \
    test "$traced" -ge $((${reported:-999} - 5)) -a "$traced" -le $((${reported:-999} + 5))
}

set_rfs() { # INTERFACE ENTRIES
  local file
  for file in /proc/sys/net/core/rps_sock_flow_entries "/sys/class/net/$1"/queues/rx-*/rps_flow_cnt; do
    echo "$2" >"$file"
  done
}

rss_table() { ethtool -x "$1" | awk '/^ *[0-9]+: / { $1 = ""; printf "%s", $0 }'; } # INTERFACE

has_default_table() { # INTERFACE QUEUES: in either even layout
  rss_table "$1" | awk -v queues="$2" '
    { for (i = 0; i < NF; i++) { cyclic += $(i + 1) == i % queues; blocks += $(i + 1) == int(i * queues / NF) }; n = NF }
    END { exit !(n > 0 && (cyclic == n || blocks == n)) }'
}

rule_locations() { ethtool -n "$1" | awk '$1 == "Filter:" { print $2 }' | sort -n | xargs; } # INTERFACE

steering_settings() { nic_settings "$1" && ethtool -n "$1" && rss_table "$1"; } # INTERFACE

rulenic_target() { # SERIAL: serves it on port 4 over IPv4 and host4, and on port 5 over IPv6 and host5
  lay_wires
  insmod /job/files/rulenic.ko || fail "the test driver did not load"
  ip link set target4 netns target
  ip link set target5 netns target
  add_network 4 host4 target4
  add_network 5 host5 target5
  ip address add fd00:5::1/64 dev host5 nodad
  at_target ip address add fd00:5::2/64 dev target5 nodad
  add_subsystem "$1"
  add_port 4 10.0.4.2 && offer "$1" 4
  add_port 5 fd00:5::2 && offer "$1" 5
}

has_begun_insertion() { (($(<$rulenic/insertions) >= $1)); } # NUMBER
