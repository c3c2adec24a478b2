# shellcheck shell=bash
# Sourced by each test that is a script, which then runs in a temporary folder. The first failed check ends it.
set -euo pipefail
# shellcheck disable=SC2034 # The tests use it.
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
