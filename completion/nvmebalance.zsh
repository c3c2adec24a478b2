#compdef nvmebalance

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
local -a summaries=(
  'plan:print what would change, and why'
  'apply:plan once and write'
  'daemon:keep planning and writing'
  'restore:undo everything in the journal'
  'status:ask the daemon what it sees and did'
  'trial:measure our placement against the original'
  'check-config:check the policy'
  'locate:name the drives, nodes and CPUs behind a path'
  'run:start a program beside its drives'
  "probe:measure a drive's node, or ask a target's queue cap"
  'capture:save this machine for --root'
)
local -A spec=(
  --root '--root=[work on this copy of a machine]:directory or archive:_files'
  --config '--config=[read this policy alone]:policy:_files'
  --observe '--observe=[watch submitters this long first]:duration, such as 2s: '
  --submitters '*--submitters=[suppose that the load runs here]:CPUs, such as 4-7 or nvme0=4-7: '
  --json '--json[print one JSON document]'
  --host '--host=[the live host is mounted below this]:directory:_files -/'
  --format '--format=[how to print the plan]:format:(table json script)'
  --watch '--watch[keep it up to date]'
  --duration '--duration=[the length of the trial]:duration, such as 5min: '
  --unit '--unit=[measure this service on the node of its drives]:unit: '
  --reload-on-change '--reload-on-change[reload whenever the policy changes]'
  --all '--all[unfold like rows]'
  --check '--check[exit 3 if there is anything to change]'
  --fail-on '--fail-on=[exit 3 if the verdict is one of these]:verdicts:_sequence compadd - optimal unknown needs-operator fixable'
  --dry-run '--dry-run[only report]'
  --after-crash '--after-crash[only if a daemon ended before it could restore]'
  --quiet '--quiet[print only faults]'
  --near '--near=[the file, mount or block device to be near]:path:_files'
  --output '(-o)--output=[the archive to write]:archive:_files'
)
local -a specs=('(- *)'{-h,--help}'[print the options]')
local curcontext=$curcontext state state_descr line option
local -A opt_args

for option in ${=takes[plan]}; do specs+=($spec[$option]); done
_arguments -C $specs '(- *)--version[print the version]' '1: :->command' '*:: :->rest' && return

if [[ $state == command ]]; then
  _describe command summaries
elif [[ $state == rest ]]; then
  specs=($specs[1,2])
  for option in ${=takes[$words[1]]}; do specs+=($spec[$option]); done
  case $words[1] in
    check-config | locate | probe) specs+=('1:path:_files') ;;
    capture) specs+=('(--output)-o+[the archive to write]:archive:_files') ;;
    run)
      local -i dashes=$words[(i)--]
      if ((dashes < CURRENT)); then
        shift dashes words
        ((CURRENT -= dashes))
        _normal
        return
      fi
      ;;
  esac
  _arguments $specs
fi
