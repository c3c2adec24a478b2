# shellcheck shell=bash
# Sourced by each test that works in a fresh Debian root, the folder `root`. Such a test runs as root, or through sudo.
((EUID == 0)) || exec sudo "$0" "$@"
# shellcheck source=tests/support/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../support/common.sh"
# shellcheck source=tests/vm/parts/debian.sh
source "$checkout/tests/vm/parts/debian.sh"

skip() {
  echo "$*"
  exit "$unavailable"
}

make_root() { # SUITE PACKAGE...
  grep -qsx VERSION_CODENAME=bookworm /etc/os-release || skip "the roots are made on Debian 12"
  "$checkout/scripts/install-deps" --guest
  use_suite "$1" amd64
  # A mirror's copy of sid expires within a week. It is still signed, and an older one serves a root that is thrown away.
  [[ $1 != sid ]] || sed -i 's/^deb \[/&check-valid-until=no /' sources.list
  mmdebstrap --quiet --variant=apt --dpkgopt=force-unsafe-io --include="${*:2}" "$1" root sources.list
  printf '#!/bin/sh\nexit 101\n' >root/usr/sbin/policy-rc.d && chmod +x root/usr/sbin/policy-rc.d
}

# The mounts end with the command. The root can read this machine's /sys and its settings in /proc, and not write them.
in_root() { # COMMAND...
  # shellcheck disable=SC2016
  unshare --mount bash -ec 'mount --bind root root && mount --rbind /dev root/dev && mount -t proc proc root/proc
    mount --bind /var/lock root/run/lock # the lab queues its guests on this
    for folder in /proc/irq /proc/sys /sys; do mount -o bind,ro $folder "root$folder"; done
    exec chroot root env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive "$@"' - "$@"
}

files_of_ours() { (cd root && find etc usr var/lib -path '*nvmebalance*' | sort | xargs); }

plans_the_examples() {
  local example
  # The verdict, and the locality now and as planned.
  local -A wanted=([arm-server]="fixable 0 1" [cloud-host]="fixable 0 1" [two-drives]="needs-operator 1 1")
  for example in "${!wanted[@]}"; do
    in_root nvmebalance plan --json --root "/usr/share/nvmebalance/examples/$example.tar.gz" >plan.json
    check "the plan for $example" test "${wanted[$example]}" = \
      "$(jq -r '[.controllers[] | "\(.verdict) \(.locality.now) \(.locality.planned)"] | unique[]' plan.json)"
  done
}
