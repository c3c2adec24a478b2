# Prometheus alert rules. Only NvmebalanceDown depends on the name of the scrape job.
groups:
  - name: nvmebalance
    rules:
      - alert: NvmebalanceDown
        expr: up{job="nvmebalance"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "nvmebalance on {{ $labels.instance }} does not answer."
          description: "Nothing follows the load there. Read the service's or the pod's log."

      # A textfile goes on being scraped after its writer has died. The policy's `interval` must be below two hours.
      - alert: NvmebalanceStalled
        expr: changes(nvmebalance_passes_total[2h]) == 0 and nvmebalance_passes_total offset 2h
        labels:
          severity: warning
        annotations:
          summary: "nvmebalance on {{ $labels.instance }} has not planned for two hours."
          description: "Its metrics are stale. Run `nvmebalance status` there."

      - alert: NvmebalanceFailing
        expr: increase(nvmebalance_failures_total[30m]) > 2
        labels:
          severity: warning
        annotations:
          summary: "Writes keep failing on {{ $labels.instance }}."
          description: "The log names the file and the cause."

      # A load that is spread over all nodes can have low locality and still be at its best.
      - alert: NvmebalancePoorLocality
        expr: |
          nvmebalance_locality_ratio{part="overall"} < 0.8
            and ignoring (part) nvmebalance_requests_per_second > 1000
            and ignoring (part, verdict) nvmebalance_verdict{verdict=~"fixable|needs-operator"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.controller }} on {{ $labels.instance }} has a locality of {{ $value | humanizePercentage }}."
          description: "It is busy and could do better. `nvmebalance status` there gives the remedy."

      # A host that is busy all over has no CPU with room, and no placement would help it.
      - alert: NvmebalanceOverloadedCpus
        expr: nvmebalance_overloaded_cpus > 0 and nvmebalance_cpus_with_room > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "I/O on {{ $labels.instance }} finishes on {{ $value }} saturated CPUs, while others have room."
          description: "`nvmebalance status` there names the CPUs and the controllers."

      # The advice is not given for a volume that spans nodes, or for a load that is spread over the whole machine.
      - alert: NvmebalanceDataCrossesSockets
        expr: |
          nvmebalance_data_locality_ratio{domain="socket"} <= 0.3
            and ignoring (domain) nvmebalance_requests_per_second > 1000
            and ignoring (domain, id) nvmebalance_advice{id=~"remote-submitter|kernel-submitter"} == 1
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "Most data of {{ $labels.controller }} on {{ $labels.instance }} crosses sockets."
          description: "`sudo nvmebalance status` there names the unit, and the CPUs to try it on."

      - alert: NvmebalanceRestless
        expr: sum without (kind, reason) (rate(nvmebalance_changes_total[10m])) * 60 > 10
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "nvmebalance on {{ $labels.instance }} has not settled for an hour."
          description: "The load keeps changing nodes, or something else moves the vectors back."

      - alert: NvmebalanceIrqbalanceConflict
        expr: nvmebalance_advice{id=~"irqbalance-unreachable|irqbalance-list-full"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "irqbalance on {{ $labels.instance }} may move NVMe vectors."
          description: "`nvmebalance status` there gives the remedy. A pod must be restarted after irqbalance is."

      - alert: NvmebalanceMoveUndone
        expr: nvmebalance_advice{id="move-undone"} == 1
        labels:
          severity: info
        annotations:
          summary: "A move made {{ $labels.controller }} on {{ $labels.instance }} slower, and was undone."
          description: "`nvmebalance trial` there compares the two placements."
