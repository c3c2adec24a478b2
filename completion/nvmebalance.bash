# shellcheck shell=bash
# Completion for nvmebalance(8).

_nvmebalance_offer() {
  mapfile -t COMPREPLY < <(compgen "$@")
}

_nvmebalance() {
  local -A takes=(
    [plan]='--root --host --config --observe --submitters --json --format --all --check --fail-on --dry-run'
    [apply]='--root --host --config --observe --submitters --json --all --dry-run'
    [daemon]='--root --host --config --dry-run --reload-on-change'
    [restore]='--root --host --after-crash'
    [status]='--root --host --json --watch --quiet'
    [trial]='--root --host --config --observe --submitters --duration --unit --json'
    [check-config]='--root --config --quiet'
    [locate]='--root --config --json'
    [run]='--root --config --near'
    [probe]='--json'
    [capture]='--root --observe --output'
  )
  local current=${COMP_WORDS[COMP_CWORD]} command='' awaited='' options='--dry-run --version' word i
  COMPREPLY=()

  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ -n $awaited ]]; then
      # Bash makes a word of the = in --root=DIR.
      [[ $word == = ]] || awaited=''
      continue
    fi
    case $word in
      --root | --host | --format | --fail-on | --duration | --unit | --config | --observe | --submitters | --near | --output | -o) awaited=$word ;;
      --dry-run) options=${takes[plan]} ;;
      --)
        if declare -F _command_offset >/dev/null; then
          _command_offset $((i + 1))
        elif ((COMP_CWORD == i + 1)); then
          _nvmebalance_offer -c -- "$current"
        fi
        return
        ;;
      [a-z]*) [[ -n $command || -z ${takes[$word]-} ]] || command=$word ;;
    esac
  done
  [[ $current != = ]] || current=''
  [[ -z $command ]] || options=${takes[$command]}

  if [[ $awaited == --observe || $awaited == --duration || $awaited == --unit || $awaited == --submitters ]]; then
    return
  elif [[ $awaited == --format ]]; then
    _nvmebalance_offer -W 'table json script' -- "$current"
  elif [[ $awaited == --fail-on ]]; then
    _nvmebalance_offer -P "${current%"${current##*,}"}" -W 'optimal unknown needs-operator fixable' -- "${current##*,}"
  elif [[ -n $awaited || ($command =~ ^(check-config|locate|probe)$ && $current != -*) ]]; then
    compopt -o default
  elif [[ -z $command && $current != -* ]]; then
    _nvmebalance_offer -W "${!takes[*]}" -- "$current"
  else
    _nvmebalance_offer -W "$options --help" -- "$current"
  fi
}

complete -F _nvmebalance nvmebalance
