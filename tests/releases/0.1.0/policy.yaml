# /tmp/old/tests/policy/version-1.yaml: valid
version: 1
mode: observe
strategy: spread
interval: 1500ms
exclude_cpus: "0-1"
observer: counters
network: off
guard: false
restore_on_exit: false
takeover: true
irreversible: true
metrics: {listen: "127.0.0.1:9887", textfile: "/var/lib/prometheus/node-exporter/nvmebalance.prom"}
rules:
  - match: {transport: "tcp", nqn: "nqn.2020-01.example:db*"}
    cpus: "64-71"
  - match: {name: "nvme?", address: "0000:3b:00.0", serial: "s1*", model: "example nvme ssd"}
    node: 1
    strategy: device
