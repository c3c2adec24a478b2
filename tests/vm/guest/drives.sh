# shellcheck shell=bash
# Drives, by the serial number that the shape gives them: kernel names change from boot to boot.

is_drive() { # SERIAL FOLDER: whether that controller or subsystem has this serial number, or this NQN
  local file name
  for file in serial subsysnqn; do
    read -r name 2>/dev/null <"$2/$file" && [[ $name == "$1" ]] && return
  done
  return 1
}

controller() { # SERIAL
  local path
  for path in /sys/class/nvme/*; do
    is_drive "$1" "$path" && echo "${path##*/}" && return
  done
  return 1
}

disk() { # SERIAL: the visible disk, which under multipath is the head
  local path
  for path in /sys/block/nvme*; do
    [[ $path != *nvme*c* ]] || continue
    is_drive "$1" "$path/device" && echo "${path##*/}" && return
  done
  return 1
}

has_disk() { [[ -b /dev/$(disk "$1") ]]; } # SERIAL

address() { cat "/sys/class/nvme/$(controller "$1")/address"; } # SERIAL

irqs() { ls "/sys/class/nvme/$(controller "$1")/device/msi_irqs"; } # SERIAL

queue_irq() { # SERIAL QID
  local action
  action=$(echo /proc/irq/*/"$(controller "$1")q$2")
  [[ -d $action ]] && action=${action%/*} && echo "${action##*/}"
}

irq_for_cpu() { # SERIAL CPU: that of the queue to which the CPU submits
  local link=("/sys/class/nvme/$(controller "$1")"/nvme*/mq/*/"cpu$2") queue
  queue=${link[0]%/*}
  queue_irq "$1" $((${queue##*/} + 1))
}

queue_cpus() { # SERIAL QID: the CPUs that submit to it, separated by spaces
  local cpus=("/sys/class/nvme/$(controller "$1")"/nvme*/mq/$(($2 - 1))/cpu[0-9]*)
  echo "${cpus[@]##*cpu}"
}

affinity() { cat "/proc/irq/$1/smp_affinity_list"; } # IRQ

set_affinity() { echo "$2" >"/proc/irq/$1/smp_affinity_list"; } # IRQ CPULIST

affinities() { # of every IRQ with a handler, by the handler's name: a reset may change the numbers
  local handler
  for handler in /proc/irq/*/*/; do
    handler=${handler%/}
    echo "${handler##*/} $(<"${handler%/*}/smp_affinity_list")"
  done | sort
}

lands_on() { cat "/proc/irq/$1/effective_affinity_list"; } # IRQ

unbind_drive() { address "$1" | tee /sys/bus/pci/drivers/nvme/unbind; } # SERIAL: prints the address, for `bind_drive`

bind_drive() { echo "$1" >/sys/bus/pci/drivers/nvme/bind; } # ADDRESS

reset_controller() { echo 1 >"/sys/class/nvme/$(controller "$1")/reset_controller"; } # SERIAL

expand_cpus() { # CPULIST: "0-2,5" gives "0 1 2 5"
  local range cpu cpus=()
  for range in ${1//,/ }; do
    for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do cpus+=("$cpu"); done
  done
  echo "${cpus[*]}"
}

all_drives_up() {
  local device
  for device in /sys/bus/pci/drivers/nvme/0*; do
    [[ ! -e $device ]] || compgen -G "$device/nvme/*/nvme*n1" >/dev/null || return
  done
}

wait_for_drives() { wait_for all_drives_up && udevadm settle; }

reload_driver() { # [MODULE PARAMETER]...
  drop_probe nvme_irq
  wait_for rmmod nvme
  modprobe nvme "$@" && wait_for_drives
}

unmanage() { # [MODULE PARAMETER]...: from now on every new vector is writable
  modprobe unmanage && reload_driver "$@"
}
