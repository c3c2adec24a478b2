# shellcheck shell=bash
# What the recipes in this folder share: packages from the mirrors that this machine's apt uses.
# Each recipe runs as root in an empty scratch folder, and leaves its results in the folder above.

unavailable=77 # the exit status that ctest reports as a skip

sources_of() { # SUITE: prints apt sources, one to a line
  local mirror suite keys=/usr/share/keyrings/debian-archive-keyring.gpg
  # shellcheck disable=SC2016
  if [[ $1 == bookworm ]]; then
    apt-get indextargets --format "deb [signed-by=$keys] "'$(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u
    return
  fi
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p)
  for suite in "${1%-backports}" "$1"; do echo "deb [signed-by=$keys] $mirror $suite main"; done | uniq
}

# Writes sources.list, and points apt-get and apt-cache at it. This machine's own package lists stay as they are.
use_suite() { # SUITE ARCHITECTURE
  [[ -n $(sources_of bookworm) ]] || apt-get -qq update
  sources_of "$1" >sources.list
  mkdir -p apt/lists/partial
  apt_options=(-o "Dir::Etc::sourcelist=$PWD/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::Cache=$PWD/apt"
    -o "Dir::State::lists=$PWD/apt/lists" -o Dir::State::status=/dev/null -o APT::Sandbox::User=root
    -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o Acquire::Languages=none)
  apt-get -qq "${apt_options[@]}" update --error-on=any && return
  echo "lab: this machine's mirror does not offer $1 for $2" >&2
  [[ "$1 $2" == 'bookworm amd64' ]] || exit $unavailable
  exit 1
}

depends() { # PACKAGE PATTERN: prints those of its dependencies that match
  apt-cache "${apt_options[@]}" depends "$1" | awk -v name="$2" '$1 == "Depends:" && $2 ~ name { print $2 }'
}

unpack() { # FOLDER PACKAGE...
  local deb
  apt-get -qq "${apt_options[@]}" download "${@:2}"
  for deb in ./*.deb; do dpkg-deb -x "$deb" "$1" && rm "$deb"; done
}

# Unpacks packages and all that they need. It runs nothing, so the architecture can be a foreign one.
extract() { # FOLDER ARCHITECTURE PACKAGE...
  local folder
  for folder in bin lib sbin; do mkdir -p "$1/usr/$folder" && ln -s "usr/$folder" "$1/$folder"; done
  mmdebstrap --quiet --variant=extract --skip=check/empty --architectures="$2" --include="${*:3}" \
    bookworm "$1" sources.list
}
