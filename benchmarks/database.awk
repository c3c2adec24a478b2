# Prints the Markdown table of guest/database. Exits 1 if nvmebalance misses a goal.
$1 == "@database" { near[$2] = $3; all_cpus[$2] = $4 }

END {
  near_goal = 95; all_cpus_goal = 90
  print "| PostgreSQL under pgbench | I/O submitted on the drive's node, % | CPU-bound minute with all CPUs, % |"
  print "|---|--:|--:|"
  count = split("kernel numactl numad nvmebalance", contenders, " ")
  for (c = 1; c <= count; c++) printf "| %s | %s | %s |\n", contenders[c], near[contenders[c]], all_cpus[contenders[c]]
  if (near["nvmebalance"] + 0 >= near_goal && all_cpus["nvmebalance"] + 0 >= all_cpus_goal) exit
  printf "\n- MISSED: PostgreSQL under pgbench: the goals are %d and %d.\n", near_goal, all_cpus_goal
  exit 1
}
