# shellcheck shell=bash
# For scenarios that run the installed package.

install_package() { dpkg -i /job/files/package/nvmebalance_*.deb >/dev/null || fail "the package did not install"; }

prepare_for_dkms() {
  local modules
  modules=/usr/lib/modules/$(uname -r)
  ln -sfn "/usr/src/linux-headers-$(uname -r)" "$modules/build"
  # depmod reads every module, which is slow under emulation.
  find "$modules"/kernel/{drivers,drivers/net,fs,net} -mindepth 1 -maxdepth 1 -regextype egrep \
    ! -regex '.*/(nvme|virtio.*|net|net_failover.*|9p|core|netfs)' -exec rm -rf {} + 2>/dev/null
}

unit_override() { # [LINE]...: a drop-in for the service; with no lines, there is none
  local file=/run/systemd/system/nvmebalance.service.d/lab.conf
  mkdir -p "${file%/*}"
  printf '%s\n' '[Service]' "$@" >"$file"
  systemctl daemon-reload
}

affinity_is() { [[ $(</proc/irq/"$1"/smp_affinity_list) == "$2" ]]; } # IRQ CPULIST

is_placed() { # IRQ CPULIST: its mask is one CPU of these
  local mask
  read -r mask <"/proc/irq/$1/smp_affinity_list" && [[ $mask == [$2] ]]
}

# A hop inside an L3 is not worth a write, so a load that is to draw a vector must be on the other node.
far_cpu() { echo $(($(lands_on "$1") < 4 ? 6 : 2)); } # IRQ

node_cpus() { if (($1 < 4)); then echo 0-3; else echo 4-7; fi; } # CPU

is_logged() { service_log | grep -q "$1"; } # PATTERN

irqbalance_bans() { # in ascending order; waits for an irqbalance that is deaf
  printf setup | socat -t 20 - "UNIX:/run/irqbalance/irqbalance$(pidof irqbalance).sock" 2>/dev/null |
    grep -o 'IRQ [0-9]*' | cut -d' ' -f2 | sort -n | xargs
}

# Records in the trace buffer "moves" each time that a program sets a vector's mask.
watch_moves() { # PROGRAM
  define_probe irq_set_affinity
  trace_start moves lab/irq_set_affinity "comm == \"$1\""
}

moved_irqs() { # since watch_moves, which this ends: one number on each line
  local irq
  trace_stop moves | calls | while read -r _ _ irq; do echo $((${irq#of=} & 0xffffffff)); done
}
