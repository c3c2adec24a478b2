# Scores the traces that guest/contest.sh prints. Writes one line for each stay, with these fields between tabs:
BEGIN {
  OFS = "\t"
  print "row", "ceiling", "contender", "workload", "domain", "locality", "converge_s", "steady_s", "steady_writes",
    "all_writes", "cpu_ms_per_min", "resident_kib", "ipis_per_request", "ipi_goal"
  fewest_calls = 50
}

$1 == "@domains" { for (i = 2; i <= NF; i++) domain_of[i - 2] = $i }

$1 == "@ipi-goal" { ipi_goal = $2 }

$1 == "@row" {
  score = $2; ceiling = $3; whole_stays = $4
  title = $0
  sub(/^@row [^ ]+ [^ ]+ [^ ]+ /, "", title)
}

$1 == "@contender" {
  contender = $2; cpu = NF > 2 ? $3 : "-"; resident = NF > 2 ? $4 : "-"
  workload = ""
  split("", submitted_on)
}

/^[@#]/ || !match($0, /\[[0-9]+\] [^ ]+ +[0-9.]+: /) { next }

{
  split(substr($0, RSTART + 1), field, /[] :]+/)
  domain = domain_of[field[1] + 0]; now = field[3] + 0; event = field[4]
}

event == "tracing_mark_write" {
  if (workload != "") end_stay()
  workload = field[5] == "stay" ? field[6] : ""
  home = domain_of[field[7]]; start = now; steady_from = now + field[8]
  steady_writes = all_writes = ipis = requests = 0
  split("", scored); split("", scored_near); split("", steady); split("", steady_near)
  split("", debt); split("", most_debt); split("", converged)
}

event == "nvme_setup_cmd" { submitted_on[$NF] = domain; requests += (now >= steady_from) }

event ~ /^(reschedule|call_function.*)_entry$/ { ipis += (now >= steady_from) }

event == "napi_gro_receive_entry" { count("arrival", domain == home) }

event == "blk_mq_complete_request_remote" && $NF in submitted_on {
  count("interrupt", domain == submitted_on[$NF])
  delete submitted_on[$NF]
}

event == "nvme_tcp_io_work" { count("worker", domain == home) }

event == "nvme_tcp_data_ready" { count("receive", domain == home) }

event ~ /^write_|^sys_sched_setaffinity/ {
  all_writes++
  steady_writes += (now >= steady_from)
}

function count(part, near) {
  if (now >= steady_from) { steady[part]++; steady_near[part] += near }
  if (now >= steady_from || whole_stays) { scored[part]++; scored_near[part] += near }
  # The peak of this sum is the moment after which every stretch is 90% local. A later stray call does not move it.
  debt[part] += near ? -1 : 9
  if (debt[part] > most_debt[part]) { most_debt[part] = debt[part]; converged[part] = now - start }
}

function end_stay(    parts, i, part, locality, converge, never) {
  split(score == "path" ? "worker receive" : score == "arrival" ? "worker receive arrival" : score, parts, " ")
  locality = 100; converge = 0
  for (i in parts) {
    part = parts[i]
    if (steady[part] < fewest_calls) {
      printf "%s, %s, %s: only %d calls of the %s\n", title, contender, workload, steady[part], part >"/dev/stderr"
      exit 1
    }
    if (100 * scored_near[part] / scored[part] < locality) locality = 100 * scored_near[part] / scored[part]
    if (converged[part] > converge) converge = converged[part]
    if (steady_near[part] < 0.95 * steady[part]) never = 1
  }
  print title, ceiling, contender, workload, home, sprintf("%.2f", locality), never ? "never" : sprintf("%.1f", converge),
    sprintf("%.1f", now - steady_from), steady_writes, all_writes, cpu, resident,
    ipi_goal == "" ? "-" : sprintf("%.2f", ipis / requests), ipi_goal
}
