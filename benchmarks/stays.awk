# Sums up the output of score.awk, for table.awk and chart.awk. Each key starts with a row's title and a contender.
BEGIN {
  FS = "\t"
  workload_count = split("4k-read 4k-write 256k-read 256k-write", workloads, " ")
}

NR > 1 {
  if (!($1 in ceiling)) rows[++row_count] = $1
  ceiling[$1] = $2
  key = $1 SUBSEP $3
  if (!(key in worst)) contenders[$1, ++contender_count[$1]] = $3
  stays[key, $4]++; sum[key, $4] += $6
  if (!(key in worst) || $6 < worst[key]) worst[key] = $6
  if ($7 == "never") never[key] = 1
  else if ($7 > slowest[key]) slowest[key] = $7
  steady_seconds[key] += $8; steady_writes[key] += $9
  cpu[key] = $11; resident[key] = $12
  if ($13 != "-") { ipi_sum[key] += $13; ipi_stays[key]++ }
  ipi_goal[$1] = $14 + 0
}

function locality(row, contender, workload) {
  if (!stays[row, contender, workload]) {
    printf "%s, %s: %s was not measured\n", row, contender, workload >"/dev/stderr"
    exit 1
  }
  return sum[row, contender, workload] / stays[row, contender, workload]
}

function ipis(row, contender) { return ipi_sum[row, contender] / ipi_stays[row, contender] }

function is_ours(contender) { return contender ~ /^nvmebalance/ }
