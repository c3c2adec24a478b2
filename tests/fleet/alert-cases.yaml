# For `promtool test rules`. In each case only the instance "bad" may raise the alert.
rule_files: [../../config/prometheus-alerts.yaml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="nvmebalance",instance="bad"}', values: 0x10}
      - {series: 'up{job="nvmebalance",instance="restarted"}', values: 1x7 0x2}
      - {series: 'up{job="other",instance="other"}', values: 0x10}
    alert_rule_test:
      - alertname: NvmebalanceDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: nvmebalance, instance: bad, severity: warning}
            exp_annotations:
              summary: nvmebalance on bad does not answer.
              description: Nothing follows the load there. Read the service's or the pod's log.

  - interval: 1m
    input_series:
      - {series: 'nvmebalance_passes_total{instance="bad"}', values: 500x130}
      - {series: 'nvmebalance_passes_total{instance="working"}', values: 0+60x130}
      - {series: 'nvmebalance_passes_total{instance="new"}', values: _x130 1}
    alert_rule_test:
      - alertname: NvmebalanceStalled
        eval_time: 130m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: nvmebalance on bad has not planned for two hours.
              description: Its metrics are stale. Run `nvmebalance status` there.

  - interval: 1m
    input_series:
      - {series: 'nvmebalance_failures_total{instance="bad"}', values: 0+1x40}
      - {series: 'nvmebalance_failures_total{instance="once"}', values: 0x30 1x10}
      - {series: 'nvmebalance_failures_total{instance="mended"}', values: 0 50x40}
    alert_rule_test:
      - alertname: NvmebalanceFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: Writes keep failing on bad.
              description: The log names the file and the cause.

  - interval: 1m
    input_series:
      - {series: 'nvmebalance_locality_ratio{instance="bad",controller="nvme0",part="overall"}', values: 0.25x40}
      - {series: 'nvmebalance_locality_ratio{instance="bad",controller="nvme0",part="interrupt"}', values: 0.25x40}
      - {series: 'nvmebalance_requests_per_second{instance="bad",controller="nvme0"}', values: 50000x40}
      - {series: 'nvmebalance_verdict{instance="bad",controller="nvme0",verdict="needs-operator"}', values: 1x40}
      - {series: 'nvmebalance_locality_ratio{instance="quiet",controller="nvme0",part="overall"}', values: 0.25x40}
      - {series: 'nvmebalance_requests_per_second{instance="quiet",controller="nvme0"}', values: 50x40}
      - {series: 'nvmebalance_verdict{instance="quiet",controller="nvme0",verdict="fixable"}', values: 1x40}
      - {series: 'nvmebalance_locality_ratio{instance="best",controller="nvme0",part="overall"}', values: 0.25x40}
      - {series: 'nvmebalance_requests_per_second{instance="best",controller="nvme0"}', values: 50000x40}
      - {series: 'nvmebalance_verdict{instance="best",controller="nvme0",verdict="optimal"}', values: 1x40}
      - {series: 'nvmebalance_verdict{instance="best",controller="nvme0",verdict="fixable"}', values: 0x40}
      - {series: 'nvmebalance_locality_ratio{instance="brief",controller="nvme0",part="overall"}', values: 1x30 0x10}
      - {series: 'nvmebalance_requests_per_second{instance="brief",controller="nvme0"}', values: 50000x40}
      - {series: 'nvmebalance_verdict{instance="brief",controller="nvme0",verdict="fixable"}', values: 1x40}
    alert_rule_test:
      - alertname: NvmebalancePoorLocality
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: bad, controller: nvme0, part: overall, severity: warning}
            exp_annotations:
              summary: nvme0 on bad has a locality of 25%.
              description: It is busy and could do better. `nvmebalance status` there gives the remedy.

  - interval: 1m
    input_series:
      - {series: 'nvmebalance_changes_total{instance="bad",kind="irq-affinity",reason="spread"}', values: 0+8x80}
      - {series: 'nvmebalance_changes_total{instance="bad",kind="rps",reason="follow-worker"}', values: 0+8x80}
      - {series: 'nvmebalance_changes_total{instance="calm",kind="irq-affinity",reason="spread"}', values: 0+1x80}
      - {series: 'nvmebalance_changes_total{instance="burst",kind="irq-affinity",reason="spread"}', values: 0x75 999x5}
    alert_rule_test:
      - alertname: NvmebalanceRestless
        eval_time: 80m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: nvmebalance on bad has not settled for an hour.
              description: The load keeps changing nodes, or something else moves the vectors back.

  - interval: 1m
    input_series:
      - {series: 'nvmebalance_advice{instance="bad",id="irqbalance-unreachable"}', values: 1x20}
      - {series: 'nvmebalance_advice{instance="brief",id="irqbalance-unreachable"}', values: _x19 1 1}
      - {series: 'nvmebalance_advice{instance="bad",controller="nvme0",id="move-undone"}', values: _x20 1}
      - {series: 'nvmebalance_advice{instance="other",controller="nvme0",id="too-few-queues"}', values: 1x20}
    alert_rule_test:
      - alertname: NvmebalanceIrqbalanceConflict
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, id: irqbalance-unreachable, severity: warning}
            exp_annotations:
              summary: irqbalance on bad may move NVMe vectors.
              description: "`nvmebalance status` there gives the remedy. A pod must be restarted after irqbalance is."
      - alertname: NvmebalanceMoveUndone
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, controller: nvme0, id: move-undone, severity: info}
            exp_annotations:
              summary: A move made nvme0 on bad slower, and was undone.
              description: "`nvmebalance trial` there compares the two placements."

  - interval: 1m
    input_series:
      - {series: 'nvmebalance_overloaded_cpus{instance="bad"}', values: 4x20}
      - {series: 'nvmebalance_cpus_with_room{instance="bad"}', values: 12x20}
      - {series: 'nvmebalance_overloaded_cpus{instance="full"}', values: 16x20}
      - {series: 'nvmebalance_cpus_with_room{instance="full"}', values: 0x20}
      - {series: 'nvmebalance_overloaded_cpus{instance="brief"}', values: 0x15 4x5}
      - {series: 'nvmebalance_cpus_with_room{instance="brief"}', values: 12x20}
      - {series: 'nvmebalance_overloaded_cpus{instance="calm"}', values: 0x20}
      - {series: 'nvmebalance_cpus_with_room{instance="calm"}', values: 0x20}
    alert_rule_test:
      - alertname: NvmebalanceOverloadedCpus
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: I/O on bad finishes on 4 saturated CPUs, while others have room.
              description: "`nvmebalance status` there names the CPUs and the controllers."

  - interval: 1m
    input_series:
      - {series: 'nvmebalance_data_locality_ratio{instance="bad",controller="nvme0",domain="node"}', values: 0.17x40}
      - {series: 'nvmebalance_data_locality_ratio{instance="bad",controller="nvme0",domain="socket"}', values: 0.17x40}
      - {series: 'nvmebalance_requests_per_second{instance="bad",controller="nvme0"}', values: 50000x40}
      - {series: 'nvmebalance_advice{instance="bad",controller="nvme0",id="remote-submitter"}', values: 1x40}
      - {series: 'nvmebalance_data_locality_ratio{instance="spans",controller="nvme0",domain="node"}', values: 0x40}
      - {series: 'nvmebalance_data_locality_ratio{instance="spans",controller="nvme0",domain="socket"}', values: 0x40}
      - {series: 'nvmebalance_requests_per_second{instance="spans",controller="nvme0"}', values: 50000x40}
      - {series: 'nvmebalance_data_locality_ratio{instance="quiet",controller="nvme0",domain="node"}', values: 0x40}
      - {series: 'nvmebalance_data_locality_ratio{instance="quiet",controller="nvme0",domain="socket"}', values: 0x40}
      - {series: 'nvmebalance_requests_per_second{instance="quiet",controller="nvme0"}', values: 300x40}
      - {series: 'nvmebalance_advice{instance="quiet",controller="nvme0",id="remote-submitter"}', values: 1x40}
      - {series: 'nvmebalance_data_locality_ratio{instance="socket",controller="nvme0",domain="node"}', values: 0x40}
      - {series: 'nvmebalance_data_locality_ratio{instance="socket",controller="nvme0",domain="socket"}', values: 1x40}
      - {series: 'nvmebalance_requests_per_second{instance="socket",controller="nvme0"}', values: 50000x40}
      - {series: 'nvmebalance_advice{instance="socket",controller="nvme0",id="remote-submitter"}', values: 1x40}
    alert_rule_test:
      - alertname: NvmebalanceDataCrossesSockets
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: bad, controller: nvme0, domain: socket, severity: info}
            exp_annotations:
              summary: Most data of nvme0 on bad crosses sockets.
              description: "`sudo nvmebalance status` there names the unit, and the CPUs to try it on."
