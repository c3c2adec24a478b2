# shellcheck shell=bash
# Sourced by each test, which then runs in a temporary folder. The first failed check ends it.
set -euo pipefail
checkout=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$(mktemp -d)
servers=()

clean_up() {
  local status=$?
  ((status == 0)) || tail -n 20 "$work"/*.log 2>/dev/null || true
  if ((${#servers[@]} > 0)); then
    kill -KILL "${servers[@]}" || true
    wait
  fi 2>/dev/null
  rm -rf "$work"
}
trap clean_up EXIT
cd "$work"

fail() {
  echo "FAIL  $*" >&2
  exit 1
}

check() { # WHAT COMMAND...
  "${@:2}" || fail "$1"
  echo "ok    $1"
}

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
}
