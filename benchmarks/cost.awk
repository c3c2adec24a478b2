# Turns the output of guest/cost into Markdown.
$1 == "@daemon" {
  if (!($3 in seen)) rates[++rate_count] = $3
  seen[$3]; cpu[$2, $3] = $4; resident[$2, $3] = $5 / 1024
}
$1 == "@observer" { seconds = $2 / 1000; requests = $3; observer_ns = $4; runs = $5 }
$1 == "@paced" { paced_ns = $3 / $2 }
$1 == "@unpaced" { unpaced_ns = $3 / $2 }

END {
  goal = 0.5
  if (!runs || !unpaced_ns) {
    print "the observer was not measured" >"/dev/stderr"
    exit 1
  }
  print "| Load | irqbalance, ms/min | nvmebalance, ms/min | Ratio | irqbalance, MiB | nvmebalance, MiB |"
  print "|---|--:|--:|--:|--:|--:|"
  for (i = 1; i <= rate_count; i++) {
    rate = rates[i]
    printf "| %s | %d | %d | %.2f | %.1f | %.1f |\n", rate ? rate " IOPS" : "idle", cpu["irqbalance", rate],
      cpu["nvmebalance", rate], cpu["nvmebalance", rate] / cpu["irqbalance", rate], resident["irqbalance", rate],
      resident["nvmebalance", rate]
  }
  each = observer_ns / requests
  printf "\n| The observer, over %.0f s at %.0f IOPS | |\n|---|--:|\n", seconds, requests / seconds
  printf "| Runs of its programs, for each request | %.2f |\n", runs / requests
  printf "| Time of one run | %.0f ns |\n", observer_ns / runs
  printf "| Time for each request | %.0f ns |\n", each
  printf "| Share of a request in that load (%.1f us of CPU) | %.2f%% |\n", paced_ns / 1000, 100 * each / paced_ns
  printf "| Share of a back-to-back request (%.1f us of CPU) | %.2f%% |\n\n", unpaced_ns / 1000, 100 * each / unpaced_ns
  if (100 * each / unpaced_ns <= goal) printf "The observer adds at most %.1f%% to a request.\n", goal
  else printf "- MISSED: the observer adds more than %.1f%% to a back-to-back request.\n", goal
}
