# shellcheck shell=bash
# The companion module, driven through its own files. A scenario gets it with the header line "# module: yes".

module_load() { insmod /job/files/nvmebalance.ko || fail "the module did not load"; }

module_unload() { rmmod nvmebalance || fail "the module did not unload"; }

module_file() { echo /sys/class/nvme/"$(controller "$1")"/nvmebalance/"$2"/*_cpu; } # SERIAL QID

module_write() { # FILE TEXT: prints "ok", or the error
  local error
  if error=$({ echo "$2" >"$1"; } 2>&1); then echo ok; else echo "${error##*: }"; fi
}

set_online() { echo "$2" >"/sys/devices/system/cpu/cpu$1/online"; } # CPU 0|1

on_other_node() { echo $(($1 < 4 ? 6 : 2)); } # CPU

kernel_complaints() { # prints how many there are; the lines go to standard error
  dmesg | grep -E 'WARNING:|BUG:|Call [Tt]race|I/O error|nvme.*timeout|No irq handler|nobody cared|blocked for more' |
    tee -a /dev/stderr | wc -l
}

# expect_moves WHAT SERIAL PROBE: queue 1 goes to the other node and back, under load and while idle.
expect_moves() {
  local file first far cpu refused=0
  file=$(module_file "$2" 1) first=$(<"$file")
  far=$(on_other_node "$first")
  load "$far" "$(disk "$2")"
  expect "$1, control: % on CPU $first, which the file names" "$(share "$3" "$first")" -ge 95
  expect "$1, a move to CPU $far" "$(module_write "$file" "$far") $(<"$file")" = "ok $far"
  expect "$1, % there" "$(share "$3" "$far")" -ge 95
  for cpu in {0..7} {7..0} "$first"; do echo "$cpu" >"$file" || ((++refused)); done
  expect "$1, refusals in 17 moves with no pause" "$refused" -eq 0
  expect "$1, % back on CPU $first" "$(share "$3" "$first")" -ge 95
  unload

  expect "$1, idle: there, back and there again" \
    "$(for cpu in "$far" "$first" "$far"; do module_write "$file" "$cpu"; done | xargs)" = "ok ok ok"
  load "$first" "$(disk "$2")"
  expect "$1, % on CPU $far once load comes" "$(share "$3" "$far")" -ge 95
  module_unload
  expect "$1, % on CPU $first after the module unloads" "$(share "$3" "$first")" -ge 95
  unload
  module_load
}

expect_vector_moves() { # SERIAL CHIP_PATTERN
  local irq masks
  irq=$(queue_irq "$1" 1) masks=$(affinities)
  check "the chip, $(<"/sys/kernel/irq/$irq/chip_name"), is $2" grep -q "^$2" "/sys/kernel/irq/$irq/chip_name"
  check "control: the kernel refuses a new mask" not set_affinity "$irq" 5 2>/dev/null
  expect_moves vector "$1" "nvme_irq=$irq"
  expect "a move that stays" "$(module_write "$(module_file "$1" 1)" 5) $(lands_on "$irq")" = "ok 5"
  check "every mask is as it was" settings_are "$masks" affinities
}
