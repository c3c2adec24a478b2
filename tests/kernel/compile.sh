#!/usr/bin/env bash
# compile.sh KERNEL: builds the module for one of the lab's kernels. Any word from W=1 or sparse is a failure.
set -euo pipefail
lab=$(dirname "$(readlink -f "$0")")/../vm/lab
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# New kernels skip a sparse as old as Debian's. So it is forced to run, and taught the two things that it lacks.
sparse=(C=1)
[[ $1 != newest ]] ||
  sparse+=(KBUILD_CHECKSRC=1 "CF=-D__typeof_unqual__=__typeof__ -D'__builtin_strlen(s)=(sizeof(s)-1)'")

"$lab" module "$1" "$work" W=1 "${sparse[@]}" 2>&1 | tee "$work/log"
[[ -s $work/nvmebalance.ko ]]
# pahole only writes BTF, which the lab leaves out.
if grep -v 'pahole version' "$work/log" | grep -iE '(warning|error):' >&2; then
  echo "the module does not build cleanly for $1" >&2
  exit 1
fi
