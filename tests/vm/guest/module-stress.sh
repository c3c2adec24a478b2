# shellcheck shell=bash
# Thousands of moves under fio --verify, while all that the module depends on comes and goes.
# The drive oneq and the subsystem remote hold the data; twoq is the drive that gets unbound.
declare -A verifiers
movers=()

verify_start() { # SERIAL
  fio --name=verify --filename="/dev/$(disk "$1")" --direct=1 --rw=randwrite --bs=4k --size=8M --ioengine=libaio \
    --iodepth=4 --rate_iops=60 --verify=crc32c --verify_backlog=16 --verify_fatal=1 --time_based --runtime=1h --thread \
    --clocksource=clock_gettime --eta=never --disk_util=0 --verify_state_save=0 --output-format=json \
    --output="/run/$1.json" >/dev/null 2>&1 &
  verifiers[$1]=$!
  wait_for is_submitting $!
}

verify_stop() { # SERIAL
  local result
  check "$1: I/O still flows" eventually 10 has_read_more "$(disk "$1")" "$(reads_done "$(disk "$1")")"
  kill -INT "${verifiers[$1]}"
  wait "${verifiers[$1]}"
  result=$(sed -n '/^{/,$p' "/run/$1.json" | jq -r '.jobs[0] | "\(.error) \(.read.total_ios)"')
  expect "$1: fio's error" "${result% *}" -eq 0
  expect "$1: blocks verified" "${result#* }" -ge 50
}

# Writes random CPUs for ever, and adds a line to /run/KIND for each write that moved something. It never forks.
mover() { # KIND
  local file before cpu
  while :; do
    for file in /sys/class/nvme/*/nvmebalance/*/"$1"; do
      cpu=$((RANDOM % 8))
      read -r before <"$file" && echo $cpu >"$file" && [[ $before == [0-7] && $before != "$cpu" ]] && echo >>"/run/$1"
    done
    read -rt 0.02 <>/run/never
  done 2>/dev/null
}

movers_start() {
  local kind
  for kind in {irq,irq,worker,worker}_cpu; do
    mover "$kind" &
    movers+=($!)
  done
}

movers_kill() {
  kill -KILL "${movers[@]}"
  wait "${movers[@]}"
  movers=()
} 2>/dev/null

moves() { wc -l <"/run/$1"; } # KIND

has_moved() { (($(moves "$1") >= $2)); } # KIND COUNT

await_moves() { # so that the next disturbance meets movers that are at work
  wait_for has_moved irq_cpu $(($(moves irq_cpu) + 10))
  wait_for has_moved worker_cpu $(($(moves worker_cpu) + 10))
}

service_moves() { service_log -o json | grep -cE 'managed-irq-cpu|worker-cpu'; }

has_service_moved() { (($(service_moves) > $1)); } # COUNT

# The movers rest meanwhile, since the service waits for a gain to last. Its restore and its next start race them.
kill_service_at_work() {
  local before serial
  before=$(service_moves)
  movers_kill
  for serial in oneq remote; do move_load "${verifiers[$serial]}" "$(on_other_node "$(<"$(module_file $serial 1)")")"; done
  wait_for has_service_moved "$before"
  kill -KILL "$(service_pid)"
  movers_start
  for serial in oneq remote; do move_load "${verifiers[$serial]}" 0-7; done
}

disturb() { # ROUND
  local cpu address remote
  remote=$(controller remote)
  for cpu in $(($1 % 3 + 1)) $(($1 % 4 + 4)); do set_online "$cpu" 0 || failed "CPU $cpu stays online"; done
  await_moves
  for cpu in $(($1 % 3 + 1)) $(($1 % 4 + 4)); do set_online "$cpu" 1 || failed "CPU $cpu stays offline"; done
  await_moves
  { reset_controller oneq && reset_controller remote; } || failed "a reset failed"
  await_moves
  udevadm settle # udev may be reading the disk that is about to go
  address=$(unbind_drive twoq) && bind_drive "$address"
  wait_for has_disk twoq
  withdraw remote 1
  wait_for has_state "$remote" connecting
  offer remote 1
  wait_for has_state "$remote" live
  await_moves
  kill_service_at_work
  await_moves
  module_unload && module_load
  await_moves
}

drive_masks() { # by serial number and queue
  local queue
  for queue in "oneq 1" "twoq 1" "twoq 2"; do
    # shellcheck disable=SC2086
    affinity "$(queue_irq $queue)"
  done | xargs
}

# Each irq_matrix event carries the allocator's totals, which count even what a CPU does untraced as it goes offline.
vector_totals_after() { # COMMAND...
  trace_start totals irq_matrix
  "$@" >&2
  trace_stop totals | grep -o 'global_avl=.*' | tail -n 1
}

load_driver() { modprobe nvme && wait_for_drives; }

unload_driver() {
  udevadm settle
  wait_for rmmod nvme
}

stress_module() {
  local masks totals round=0
  mkfifo /run/never && touch /run/{irq,worker}_cpu
  modprobe nvme-tcp
  tcp_target remote
  tcp_connect remote 1 reconnect_delay=1
  totals=$(vector_totals_after unload_driver)
  [[ $totals == *total_alloc=* ]] || fail "the tracer gave no totals"
  expect "control: the totals with the driver loaded" "$(vector_totals_after load_driver)" != "$totals"
  trace_start freed irq_vectors/vector_free_moved 'is_managed == 1'
  masks=$(drive_masks)
  module_load
  verify_start oneq && verify_start remote
  movers_start
  policy "takeover: true" "guard: false" # or it would leave the queues to the movers
  service_start

  until ((round >= 4)) && has_moved irq_cpu 1000 && has_moved worker_cpu 1000; do
    disturb $((round++))
    expect "round $round, $(moves irq_cpu) vector and $(moves worker_cpu) worker moves: masks" "$(drive_masks)" = "$masks"
  done

  say "the service logged $(service_moves) moves, and was killed $round times"
  service_stop
  verify_stop remote
  udevadm settle
  tcp_disconnect "$(controller remote)"
  wait_for rmmod nvme_tcp
  modprobe nvme-tcp
  tcp_connect remote 1
  verify_start remote
  await_moves
  verify_stop oneq
  expect "vectors and reservations, as before the run" "$(vector_totals_after unload_driver)" = "$totals"
  wait_for has_moved worker_cpu $(($(moves worker_cpu) + 10))
  verify_stop remote
  movers_kill
  module_unload

  expect "old managed vectors that the kernel freed after a move" "$(trace_stop freed | wc -l)" -ge 1000
  expect "kernel complaints" "$(kernel_complaints)" -eq 0
}
