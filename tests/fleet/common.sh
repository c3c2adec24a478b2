# shellcheck shell=bash
# Sourced by each test that runs servers.
# shellcheck source=tests/support/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"

eventually() { # COMMAND...: the limit only keeps a broken test from hanging
  local deadline=$((SECONDS + 120))
  until "$@" >/dev/null 2>last-attempt.log; do
    ((SECONDS < deadline)) && kill -0 "${servers[@]}" || return 1
    sleep 0.2
  done
}

serve() { # NAME COMMAND...: until the test ends; $! is its process
  "${@:2}" >"$1.log" 2>&1 &
  servers+=($!)
}

free_ports() { # COUNT: below the range that the kernel hands out to clients
  comm -23 <(seq 20000 29999) <(ss -Htan | awk '{ sub(/.*:/, "", $4); print $4 }' | sort -u) | shuf -n "$1" | xargs
}

use_prometheus() {
  local tree
  tree=$("$checkout/scripts/unpack-package" prometheus)
  PATH=$tree/usr/bin:$PATH
  # From Debian 13 it is a package of its own.
  [[ -x $tree/usr/bin/promtool ]] || PATH=$("$checkout/scripts/unpack-package" promtool)/usr/bin:$PATH
}
