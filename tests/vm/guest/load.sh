# shellcheck shell=bash
# I/O load, and irqbalance as the neighbour that most hosts have.
loads=()

reads_done() { # DISK: before 6.2 a multipath head counts nothing, so its paths are asked
  local disk reads total=0 disks=("/sys/class/block/${1%n*}"c*"n${1##*n}")
  [[ -d ${disks[0]} ]] || disks=("/sys/class/block/$1")
  for disk in "${disks[@]}"; do read -r reads _ <"$disk/stat" && ((total += reads)); done
  echo "$total"
}

has_read_more() { (($(reads_done "$1") > $2)); } # DISK READS

# load CPULIST DISK [FIO OPTION]...: 4k random reads until `unload`. Returns once they flow; $! is fio.
load() {
  local before
  before=$(reads_done "$2")
  taskset -c "$1" fio --name=load --filename="/dev/$2" --direct=1 --rw=randread --bs=4k --ioengine=psync \
    --rate_iops=300 --time_based --runtime=1h --thread --norandommap --clocksource=clock_gettime \
    --eta=never --disk_util=0 "${@:3}" >/dev/null &
  loads+=($!)
  wait_for is_submitting $!
  wait_for has_read_more "$2" $((before + 10))
}

is_submitting() { # PID: the disk's own counter cannot tell two loads apart
  local key bytes
  while read -r key bytes; do
    [[ $key == read_bytes: ]] && ((bytes > 0)) && return
  done <"/proc/$1/io"
  return 1
}

move_load() { taskset -apc "$2" "$1" >/dev/null; } # PID CPULIST

unload() {
  kill -KILL "${loads[@]}"
  wait "${loads[@]}"
  loads=()
} 2>/dev/null

irqbalance_start() {
  mkdir -p /run/irqbalance
  irqbalance --foreground --interval 1 "$@" 2>/dev/null &
  irqbalance_pid=$!
  wait_for test -S "/run/irqbalance/irqbalance$irqbalance_pid.sock"
}

irqbalance_stop() {
  kill "$irqbalance_pid"
  wait "$irqbalance_pid"
  return 0
}
