# shellcheck shell=bash
# The Kubernetes manifest's pod under a real kubelet and containerd, on the root disk `kubelet`. There is no API server.
static_pods=/etc/kubernetes/manifests

ask_kubelet() { curl -sf "http://127.0.0.1:10255/$1"; } # PATH

patiently() { # COMMAND...: `wait_for` for the kubelet, which needs the time that frequent asking would take
  local deadline=$(($(now_ms) + 180000))
  until "$@"; do
    (($(now_ms) < deadline)) || fail "gave up waiting for: $*"
    sleep 1
  done
}

containerd_start() { # IMAGE_ARCHIVE...
  local archive
  # Every pod gets a copy of these two.
  echo "127.0.0.1 localhost $HOSTNAME" >/etc/hosts && : >/etc/resolv.conf
  cat >/etc/containerd/config.toml <<'TOML'
version = 2
timeouts = { "io.containerd.timeout.task.state" = "60s", "io.containerd.timeout.shim.cleanup" = "60s" }
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "pause:latest"
containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", options = { SystemdCgroup = true } }
TOML
  systemctl start containerd || fail "containerd did not start"
  for archive; do quietly ctr --namespace k8s.io images import "$archive" || fail "cannot import $archive"; done
}

kubelet_start() { # IMAGE_ARCHIVE...
  # The guest's CPUs share one thread, so Go's spinning and collecting would take time from the work.
  local -x GOMAXPROCS=1 GOGC=400
  systemctl import-environment GOMAXPROCS GOGC
  # Their complaints are printed as they come, in case the guest runs out of time. A pod on the host's network needs no CNI.
  journalctl -qf -o cat -u containerd -u kubelet | grep --line-buffered -viE '^I[0-9]{4} |level=info|cni' &
  containerd_start "$@"
  mkdir -p $static_pods
  cat >/etc/kubernetes/kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodPath: $static_pods
cgroupDriver: systemd
enableServer: false
address: 127.0.0.1
readOnlyPort: 10255
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
makeIPTablesUtilChains: false
YAML
  systemd-run --quiet --unit kubelet kubelet --config /etc/kubernetes/kubelet.yaml
  patiently quietly ask_kubelet pods
}

pod_status() { ask_kubelet pods | jq -rc ".items[0].status | $1"; } # FILTER

is_pod_ready() { [[ $(pod_status '.containerStatuses[0].ready') == true ]]; }

# The DaemonSet's template, but for one volume: a static pod cannot use a ConfigMap, so it gets pod_policy's folder.
static_pod_add() {
  jq --arg policy "${pod:?}/configmap" '.[] | select(.kind == "DaemonSet") |
    {apiVersion: "v1", kind: "Pod", metadata: (.metadata + .spec.template.metadata), spec: .spec.template.spec} |
    (.spec.volumes[] | select(.configMap)) |= {name, hostPath: {path: $policy}}' "$pod/objects.json" >$static_pods/.new
  mv $static_pods/{.new,pod.json}
  patiently compgen -G '/var/log/pods/*/nvmebalance/0.log' >/dev/null
  tail -qn +1 -f /var/log/pods/*/nvmebalance/0.log &
  pod_log=$!
  patiently is_pod_ready
}

pod_exec() { # COMMAND...: as `kubectl exec` has containerd do
  ctr --namespace k8s.io tasks exec --exec-id lab "$(pod_status '.containerStatuses[0].containerID | sub(".*/"; "")')" "$@"
}

has_no_containers() { ! compgen -G '/run/containerd/io.containerd.runtime.v2.task/k8s.io/*' >/dev/null; }

static_pod_delete() {
  rm $static_pods/pod.json
  patiently has_no_containers
  kill "$pod_log"
}

probe_count() { # Startup|Liveness|Readiness successful|failed: by the kubelet's own metrics
  ask_kubelet metrics/probes |
    awk -v kind="probe_type=\"$1\",result=\"$2\"" '/^prober_probe_total/ && index($0, kind) { n += $NF } END { print n + 0 }'
}

has_passed_probe() { (($(probe_count "$1" successful) > 0)); } # Startup|Liveness|Readiness
