# shellcheck shell=bash
# For scenarios that run `nvmebalance remedy` and printed commands under a load that must not notice.
export wq_unbound=/sys/module/nvme_tcp/parameters/wq_unbound

verify_a_file() { # SERIAL CPU: fio writes and verifies a file on a new ext4 there. Sets $verifier.
  local disk before
  disk=$(disk "$1")
  mkdir -p "/mnt/$1"
  { mkfs.ext4 -qF -E nodiscard "/dev/$disk" && mount "/dev/$disk" "/mnt/$1"; } || fail "cannot mount $disk"
  before=$(reads_done "$disk")
  taskset -c "$2" fio --name=verify --filename="/mnt/$1/file" --direct=1 --rw=randwrite --bs=4k --size=1m \
    --ioengine=psync --rate_iops=300 --verify=crc32c --verify_backlog=16 --verify_fatal=1 --verify_state_save=0 \
    --time_based --runtime=1h --thread --clocksource=clock_gettime --eta=never --disk_util=0 \
    --output-format=json --output=/run/fio.json >/dev/null &
  verifier=$!
  wait_for has_read_more "$disk" $((before + 300))
}

expect_file_verified() { # SERIAL
  local errors='I/O error|EXT4-fs error|failing I/O'
  check "fio is still running" kill -INT "$verifier"
  wait "$verifier"
  expect "fio's error" "$(sed -n '/^{/,$p' /run/fio.json | jq '.jobs[0].error')" -eq 0
  expect "blocks verified" "$(sed -n '/^{/,$p' /run/fio.json | jq '.jobs[0].read.total_ios')" -ge 300
  check "the file system is still writable" touch "/mnt/$1/another"
  expect "I/O errors in the kernel's log" \
    "$(dmesg | grep -B 6 -E "$errors" >&2; dmesg | grep -cE "$errors")" -eq 0
  umount "/mnt/$1"
}

# expect_run WHAT STATUS RESETS PATTERN COMMAND...: its exit status, the controller resets that the kernel's tracer saw
# meanwhile, and a pattern in its output, which stays in /run/output. STATUS or RESETS may be "any".
expect_run() {
  local status resets
  probe_start resets nvme_reset_ctrl_sync
  "${@:5}" >/run/output 2>&1 </dev/null
  status=$?
  resets=$(trace_stop resets | grep -c nvme_reset_ctrl_sync)
  if [[ ($2 == any || $2 == "$status") && ($3 == any || $3 == "$resets") && $(tr -s ' \n' ' ' </run/output) =~ $4 ]]; then
    passed "$1: status $status, $resets resets"
  else
    cat /run/output
    failed "$1: status $status and $resets resets, wanted $2, $3 and /$4/"
  fi
}

printed_command() { # ID: that of the advice under the present load, or `false`
  nvmebalance plan --observe 1s --json >/run/plan.json
  jq -r --arg id "$1" 'first(.advice[] | select(.id == $id) | .command) // "false"' /run/plan.json | grep . || echo false
}

iopolicy_of() { cat "/sys/block/$(disk "$1")/device/iopolicy"; } # SERIAL

has_iopolicy() { [[ $(iopolicy_of "$1") == "$2" ]]; } # SERIAL IOPOLICY

disconnect_all() {
  local path
  for path in /sys/class/nvme/nvme*; do tcp_disconnect "${path##*/}"; done
}

connect_paths() { # SERIAL COUNT [OPTION=VALUE]...: through ports 1 to COUNT. Sets $paths.
  local port
  paths=()
  for ((port = 1; port <= $2; port++)); do
    [[ -d ${nvmet:?}/ports/$port ]] || add_port $port 10.0.1.2
    [[ -e $nvmet/ports/$port/subsystems/$1 ]] || offer "$1" $port
    tcp_connect "$1" $port "${@:3}"
    paths+=("${connected:?}")
  done
}
