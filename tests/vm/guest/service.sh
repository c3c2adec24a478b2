# shellcheck shell=bash
# The product, under its installed unit.

service_start() { systemctl start nvmebalance || fail "the service did not start"; }

service_stop() { systemctl stop nvmebalance || fail "the service did not stop"; }

service_pid() { systemctl show --value -p MainPID nvmebalance; }

service_log() { # [JOURNALCTL OPTION]...
  journalctl --sync
  journalctl -q -u nvmebalance -o cat "$@"
}

service_errors() { service_log -p err | wc -l; }

policy() { # [LINE]...: the policy for the next start or reload; with no lines, there is none
  rm -f /etc/nvmebalance/policy.yaml
  (($# > 0)) || return 0
  mkdir -p /etc/nvmebalance
  printf '%s\n' "$@" >/etc/nvmebalance/policy.yaml
}

# report SERIAL FILTER COMMAND...: a jq filter over that controller in `nvmebalance COMMAND... --json`
report() {
  nvmebalance "${@:3}" --json |
    jq -rc --arg serial "$1" "first(.controllers[] | select(.serial == \$serial or .nqn == \$serial)) | $2"
}
