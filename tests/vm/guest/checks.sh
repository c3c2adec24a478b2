# shellcheck shell=bash
# Checks and waits. A failed check lets the scenario go on, so that one boot shows every fault.
failures=/run/lab-failures # a file, so that checks in subshells and background jobs count

now_ms() { # since boot
  local uptime
  read -r uptime _ </proc/uptime
  echo $((10#${uptime/./} * 10))
}

say() { printf '[%4d s] %s\n' $(($(now_ms) / 1000)) "$*"; }

passed() { say "ok    $*"; }

failed() {
  say "FAIL  $*"
  echo "$*" >>$failures
  return 1
}

fail() { # MESSAGE: ends the scenario
  failed "$@" >&2
  exit 1
}

check() { # WHAT COMMAND...
  if "${@:2}"; then passed "$1"; else failed "$1"; fi
}

expect() { # WHAT ACTUAL OPERATOR WANTED: any operator of test(1); a word such as "never" fails every numeric one
  if test "$2" "$3" "$4" 2>/dev/null; then passed "$1: $2"; else failed "$1: $2, wanted $3 $4"; fi
}

not() { ! "$@"; }

quietly() { "$@" >/dev/null; }

eventually() { # SECONDS COMMAND...: retries until COMMAND succeeds
  local deadline=$(($(now_ms) + $1 * 1000))
  until "${@:2}"; do
    (($(now_ms) < deadline)) || return 1
    sleep 0.1
  done
}

wait_for() { # COMMAND...: for set-up steps, without which the rest means nothing
  eventually 30 "$@" || fail "gave up waiting for: $*"
}

conclude() {
  local status=$?
  if ((status == 0)) && [[ ! -s $failures ]]; then
    say "passed on $(uname -r)"
    return
  fi
  echo "--- the service's log"
  service_log -o short-monotonic -n 60
  echo "--- failed on $(uname -r)"
  cat $failures 2>/dev/null || echo "the scenario ended with status $status"
  exit 1
}
