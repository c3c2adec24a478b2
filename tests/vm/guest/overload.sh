# shellcheck shell=bash
# Several drives' vectors on one CPU, beside a program that keeps it busy.

spin() { # CPU: until `unload`; $! is the program
  taskset -c "$1" busy &
  loads+=($!)
}

# A managed vector leaves a CPU that goes offline and does not return, which is one way that real hosts get a pile-up.
pile_up_on() { # CPU CPULIST: the other CPUs of the vectors' masks
  local state cpu
  for state in 0 1; do
    for cpu in $(expand_cpus "$2"); do set_online "$cpu" $state || fail "cannot pile the vectors up on CPU $1"; done
  done
}

busiest_cpus() { # prints the CPU that takes most of each drive's interrupts
  record nvme_irq 1 | awk '{ count[$3, $2]++; if (count[$3, $2] > most[$3]) { most[$3] = count[$3, $2]; cpu[$3] = $2 } }
    END { for (irq in cpu) if (most[irq] >= 30) print cpu[irq] }' | sort -n | xargs
}

are_on_three_cpus_besides() { (($(busiest_cpus | xargs -n 1 | sort -u | grep -cvx "$1") == 3)); } # CPU

are_overloaded() { [[ $(nvmebalance status --json | jq -r .host.overloaded_cpus) == "$1" ]]; } # CPULIST
