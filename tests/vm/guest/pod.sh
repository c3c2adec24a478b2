# shellcheck shell=bash
# The Kubernetes manifest's pod under crun: these functions do the kubelet's part.
pod=/run/pod

# manifest_json FILE: an array of its objects. The guest has no YAML reader, so this one knows just what the manifest
# uses, and tests/fleet/kubernetes compares it with kubectl's.
manifest_json() {
  jq -Rs '
    def scalar: . as $text | try fromjson catch $text;
    def dedented: (.[0] | match("^ *").length) as $margin | map(.[$margin:]);
    def entries: reduce .[] as $line ([]; if $line[:1] == " " then .[-1] += [$line] else . + [[$line]] end);
    def node: dedented | entries |
      if .[0][0][:2] == "- " then map(.[0] |= " " + .[1:] | node)
      else map((.[0] | capture("^(?<key>[^:]+): ?(?<rest>.*)")) as {$key, $rest} | .[1:] | {($key): (
        if $rest == "" then node elif $rest == "|" then dedented | map(. + "\n") | add else $rest | scalar end)}) | add
      end;
    split("\n---\n") | map(split("\n") | map(select(test("^ *(#|$)") | not)) | node)' "$1"
}

pod_spec() { jq -r ".[] | select(.kind == \"DaemonSet\").spec.template.spec | $1" $pod/objects.json; } # FILTER

# What the manifest does not say is as container runtimes have it, but for their seccomp and AppArmor profiles.
oci_config() {
  # shellcheck disable=SC2016
  pod_spec '
    . as $spec | .containers[0] | .securityContext as $security | ($security.capabilities.add | map("CAP_" + .)) as $caps |
    def own($type; $path; $options): {type: $type, source: $type, destination: $path, options: (["nosuid"] + $options)};
    def volume: .name as $name | {
      type: "bind", destination: .mountPath,
      source: ($spec.volumes[] | select(.name == $name) | .hostPath.path // "'$pod'/configmap"),
      options: ["rbind", "rprivate", if .recursiveReadOnly then "rro" elif .readOnly then "ro" else "rw" end]};
    {
      ociVersion: "1.0.2",
      root: {path: "image", readonly: $security.readOnlyRootFilesystem},
      process: {
        args: (.command + .args), cwd: "/", env: ["PATH=/usr/bin"],
        user: {uid: $security.runAsUser, gid: $security.runAsGroup},
        noNewPrivileges: ($security.allowPrivilegeEscalation == false),
        capabilities: {bounding: $caps, effective: $caps, permitted: $caps}},
      mounts: [own("proc"; "/proc"; []), own("tmpfs"; "/dev"; ["mode=755"]), own("sysfs"; "/sys"; ["ro"]),
        (.volumeMounts[] | volume)],
      linux: {
        cgroupsPath: "/pod",
        resources: {memory: {limit: (.resources.limits.memory | rtrimstr("Mi") | tonumber * 1048576)}},
        namespaces: [{type: ("mount", "ipc", "cgroup", ("pid" | select($spec.hostPID | not)),
          (("network", "uts") | select($spec.hostNetwork | not)))}],
        maskedPaths: ["/proc/acpi", "/proc/asound", "/proc/interrupts", "/proc/kcore", "/proc/keys", "/proc/scsi",
          "/proc/timer_list", "/sys/firmware"],
        readonlyPaths: ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"]}}'
}

pod_read() { # MANIFEST: its objects, and its ConfigMap as a folder
  mkdir -p $pod/configmap
  ln -s ..data/policy.yaml $pod/configmap/policy.yaml
  manifest_json "$1" >$pod/objects.json && pod_policy ''
}

pod_create() { # MANIFEST: the image is the program and its libraries, and nothing else
  pod_read "$1" && oci_config >$pod/config.json && mkdir $pod/image || return
  local roots=(/usr/bin/nvmebalance /lib/x86_64-linux-gnu/libmicrohttpd.so.12) # the second is loaded on demand
  ldd "${roots[@]}" | grep -o '/[^ :]*' | sort -u | xargs cp -L --parents -t $pod/image
  pod_spec '.volumes[].hostPath | select(.type == "DirectoryOrCreate").path' | xargs mkdir -p
}

pod_policy() { # SED_SCRIPT: edits the manifest's ConfigMap, and swaps the link as the kubelet does
  local version
  version=$(mktemp -d $pod/configmap/..XXXXXX)
  jq -j '.[] | select(.kind == "ConfigMap").data["policy.yaml"]' $pod/objects.json | sed "$1" >"$version/policy.yaml"
  ln -s "${version##*/}" $pod/configmap/..data_tmp && mv -T $pod/configmap/..data{_tmp,}
}

pod_start() { # $! is crun, which ends with the container's status
  crun run --bundle $pod --pid-file $pod/pid pod </dev/null >>$pod/log 2>&1 &
}

pod_probe() { # startup|liveness|readiness
  jq --argjson command "$(pod_spec ".containers[0].$1Probe.exec.command")" '.process | .args = $command' \
    $pod/config.json >$pod/probe.json
  crun exec --process $pod/probe.json pod </dev/null
}

has_metric() { curl -s http://127.0.0.1:9887/metrics | grep -q "^nvmebalance_$1"; } # PATTERN

writable_host_mounts() { awk '$5 ~ "^/host/" && $6 ~ /^rw/ { print $5 }' "/proc/$1/mountinfo" | sort | xargs; } # PID
