# After stays.awk: prints the Markdown table, then the verdict. Exits 1 if a goal is missed.
END {
  below_ceiling = 5; below_peer = 2
  print "| Row | Ceiling | Contender | 4k read | 4k write | 256k read | 256k write | Worst stay | Converges, s |" \
    " IPIs/request | Steady writes/min | CPU, ms/min | Memory, MiB |"
  print "|---|--:|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
  for (r = 1; r <= row_count; r++) for (c = 1; c <= contender_count[rows[r]]; c++) print_line(rows[r], contenders[rows[r], c], c == 1)
  print ""
  for (r = 1; r <= row_count; r++) for (w = 1; w <= workload_count; w++) judge(rows[r], workloads[w])
  for (r = 1; r <= row_count; r++) if (ipi_goal[rows[r]]) judge_ipis(rows[r])
  if (misses) exit 1
  printf "In all %d rows, nvmebalance is within %d points of the ceiling, with the module where the row has it, and never" \
    " more than %d below the better peer.\n", row_count, below_ceiling, below_peer
}

function print_line(row, contender, first,    key, w) {
  key = row SUBSEP contender
  printf "| %s | %s | %s |", first ? row : "", first ? ceiling[row] : "", contender
  for (w = 1; w <= workload_count; w++) printf " %.1f |", locality(row, contender, workloads[w])
  printf " %.1f | %s |", worst[key], ceiling[row] < 100 ? "-" : key in never ? "never" : sprintf("%.1f", slowest[key])
  printf " %s |", ipi_stays[key] ? sprintf("%.2f", ipis(row, contender)) : "-"
  if (cpu[key] == "-") print " - | - | - |"
  else printf " %.1f | %d | %.1f |\n", 60 * steady_writes[key] / steady_seconds[key], cpu[key], resident[key] / 1024
}

# Only the row's last contender has all the levers that the row needs, so only that one must reach the ceiling.
function judge(row, workload,    c, p, ours, theirs) {
  for (c = 1; c <= contender_count[row]; c++) {
    if (!is_ours(contenders[row, c])) continue
    ours = locality(row, contenders[row, c], workload)
    if (c == contender_count[row] && ours < ceiling[row] - below_ceiling) miss(row, workload, ours, "the ceiling", ceiling[row])
    for (p = 1; !is_ours(contenders[row, p]); p++) {
      theirs = locality(row, contenders[row, p], workload)
      if (ours < theirs - below_peer) miss(row, workload, ours, contenders[row, p], theirs)
    }
  }
}

function judge_ipis(row,    p, ours, most) {
  ours = ipis(row, "nvmebalance"); most = ipi_goal[row] * ipis(row, "kernel")
  if (ours > most) miss(row, "IPIs", ours, "the goal", most)
  for (p = 2; !is_ours(contenders[row, p]); p++) {
    if (ours > ipis(row, contenders[row, p])) miss(row, "IPIs", ours, contenders[row, p], ipis(row, contenders[row, p]))
  }
}

function miss(row, workload, ours, mark, theirs) {
  misses++
  printf "- MISSED: %s, %s: %.2f against %.2f for %s.\n", row, workload, ours, theirs, mark
}
