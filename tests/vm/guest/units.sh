# shellcheck shell=bash
# Services that the product may place, on the shape near-drive.
# shellcheck disable=SC2034 # for the scenarios
submission=block/block_getrq

# define_unit NAME COMMAND [SETTING]...: a service in a file of its own, as a package would install it
define_unit() {
  printf '%s\n' '[Service]' "ExecStart=$2" "${@:3}" >"/etc/systemd/system/$1"
  systemctl daemon-reload
}

# Three threads that read the drive. It notes the CPUs that it starts with in /run/first-cpus.
reader_command() { # [IOPS of each]
  cat >/usr/local/bin/reader <<SCRIPT
#!/bin/sh
grep Cpus_allowed_list /proc/self/status | cut -f 2 >/run/first-cpus
exec fio --name=load --filename=/dev/$(disk data) --direct=1 --rw=randread --rate_iops=${1:-50} --numjobs=3 --time_based \
  --runtime=1h --thread --norandommap --clocksource=clock_gettime --eta=never --disk_util=0
SCRIPT
  chmod +x /usr/local/bin/reader
  echo /usr/local/bin/reader
}

group_of() { echo "/sys/fs/cgroup$(systemctl show --value -p ControlGroup -- "$1")"; } # UNIT

masks_of() { # UNIT: the different masks of its threads
  local thread
  while read -r thread; do
    sed -n 's/^Cpus_allowed_list:\t//p' "/proc/$thread/status" 2>/dev/null
  done <"$(group_of "$1")/cgroup.threads" | sort -u | xargs
}

has_masks() { [[ $(masks_of "$1") == "$2" ]]; } # UNIT MASKS

# A group that has no cpuset of its own may use every CPU. This does not fork, so that it can be asked often.
has_cpus() { # GROUP CPULIST
  local cpus=0-7
  [[ ! -e $1/cpuset.cpus.effective ]] || read -r cpus <"$1/cpuset.cpus.effective"
  [[ $cpus == "$2" ]]
}

ms_until() { # SECONDS COMMAND...: or "never"
  local start
  start=$(now_ms)
  if eventually "$@"; then echo $(($(now_ms) - start)); else echo never; fi
}

percent_of_time() { # SECONDS COMMAND...: for which it succeeds
  local count hits=0
  for ((count = 0; count < $1 * 4; ++count)); do
    "${@:2}" && ((++hits))
    sleep 0.25
  done
  echo $((hits * 25 / $1))
}

spin_in() { # GROUP COUNT: that many busy tasks join it, until `unload`
  local count
  for ((count = 0; count < $2; ++count)); do
    (echo $BASHPID >"$1/cgroup.procs" && exec busy) &
    loads+=($!)
  done
}

leftovers() { # what the product has added to systemd
  compgen -G '/run/systemd/*/*.d/50-AllowedCPUs.conf'
  systemctl list-units --all --plain --no-legend 'nvmebalance-widen@*'
}

has_no_leftovers() { [[ -z $(leftovers) ]]; }

obstacle_of() { nvmebalance status --json | jq -r --arg unit "$1" '.applications[] | select(.unit == $unit) | .obstacle'; }

has_obstacle() { [[ $(obstacle_of "$1") == "$2" ]]; } # UNIT OBSTACLE
