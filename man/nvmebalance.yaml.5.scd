nvmebalance.yaml(5)

# NAME

nvmebalance.yaml - the policy of nvmebalance

# SYNOPSIS

_/etc/nvmebalance/policy.yaml_++
_/etc/nvmebalance/policy.d/\*.yaml_

# DESCRIPTION

The policy says what *nvmebalance*(8) may move, and where to. No file is needed, and every key is optional.

_policy.yaml_ is read first, then the files in _policy.d_ whose names end in _.yaml_, in name order. A later file's values win, and its rules and applications go after the earlier ones. *--config* names one file to read in place of them all.

*nvmebalance check-config* checks the policy, and *systemctl reload nvmebalance* makes the daemon read it again. A daemon that is given a bad policy keeps its last good one.

# KEYS

*version*: 1
	The version of this format. A later one is refused.

*mode*: enforce | observe
	With _observe_, nothing more is written and what is in place is kept; the changes are shown as withheld. With a reload, this pauses the service. Default: _enforce_.

*strategy*: submitters | device | spread | ignore
	Where a controller's interrupts and workers go: beside the CPUs that submit its I/O; on its effective node; evenly, whoever submits; or nowhere, leaving it alone. Default: _submitters_.

*interval*: _duration_
	How often the daemon checks whether the load has moved, from 10ms to 24h. Where no decision depends on the load, it does not check. Default: _1s_.

*exclude_cpus*: _cpus_
	CPUs that get no work, beyond those that the kernel isolates. The vectors of a NIC leave them too, while *network* lets it be steered. Default: none.

*observer*: auto | bpf | counters | off
	How submitters are seen. _counters_ means perf counters on a tracepoint or, where those are not permitted, interrupt counts. _auto_ tries _bpf_ and then _counters_; _bpf_ never falls back. Default: _auto_.

*network*: auto | always | off
	Whether the NICs under NVMe-TCP are steered, which affects their other traffic too. With _auto_, a NIC is steered only while NVMe-TCP is most of its traffic. Default: _auto_.

*guard*: _flag_
	Undo a move after which the same load clearly has higher latency or lower throughput, and wait before trying it again: 5 min, doubling up to 4 h. It judges loads of 1000 requests a second or more. A change in the policy or in the usable CPUs ends its verdicts. Default: _true_.

*restore_on_exit*: _flag_
	Put the original values back when the daemon stops. Default: _true_.

*takeover*: _flag_
	Override other people's tuning: vectors that somebody else banned from irqbalance, RPS, RFS, XPS and an RSS table that are set already, an ntuple rule for exactly one of our connections, and values changed after *nvmebalance* wrote them. Default: _false_.

*irreversible*: _flag_
	Allow settings that cannot be handed back to the kernel: an NVMe-TCP queue's io_cpu, which is then used in place of the kernel module. Default: _false_.

*metrics*:
	Where the daemon offers Prometheus metrics. By default no port is opened and no file is written.

	*listen*: _address_:_port_
		Serve _/metrics_ over HTTP, with no authentication, on an IP address or on localhost: 127.0.0.1:9887 or "[::1]:9887". Whoever can reach that address can read the metrics: the service's IPAddressDeny= does not apply to this port, which _nvmebalance-port.socket_ has a helper bind and hand over. To limit clients, listen on localhost or use a firewall.

	*textfile*: _path_
		Keep them in this file. The service may write in _/var/lib/prometheus/node-exporter_; another directory needs a drop-in with ReadWritePaths=.

*rules*:
	A list of exceptions. Only the first rule that matches a controller applies to it. Each may have:

	*match*:
		Globs, as in *glob*(7), all of which must fit. A rule without any matches every controller.

		*name*: _glob_
			Such as nvme0. Names can change at a reboot or a reconnect.

		*transport*: _glob_
			pcie or tcp. Controllers of the others (rdma, fc, loop, apple-nvme) are only listed. A glob that fits none of these is refused.

		*address*: _glob_
			A PCI address, with or without its leading "0000:". For TCP, the target's IP address, or the controller's whole _address_ file.

		*serial*: _glob_
			The serial number, without padding.

		*model*: _glob_
			The model, without padding.

		*nqn*: _glob_
			The subsystem's NQN.

		*path*: _path_
			The controllers behind a mount point, a path below one, or a block device such as /dev/md0, /dev/vg/data or /dev/mapper/vg-data. A glob must fit a whole mount point or device, and its \* does not match a slash.

			The path is absolute, and links in it are not followed; those in /dev/disk, /dev/md and /dev/block are refused. While its volume is not mounted, a path is on the volume above it. *nvmebalance check-config* prints where each path leads now.

	*cpus*: _cpus_
		The only CPUs for this controller's work. The set may not be empty.

	*node*: _number_
		The node that the device is on, whatever the kernel says.

	*strategy*: submitters | device | spread | ignore
		In place of the policy's.

*applications*:
	A list of the services that the daemon may draw to the node of their drives, for as long as that node has room. No other is ever moved. It takes cgroup v2, Linux 6.2 and the BPF observer. Measure first, with *nvmebalance trial --unit*. Each entry has:

	*unit*: _glob_
		The whole name of a service or scope of the system's manager, such as "postgresql@\*.service". Its letter case counts.

# VALUES

_cpus_
	0-2, or 0, 1, 2, or [0, 1, 2]; inside { }, a list with commas needs quotes or brackets. The empty set is [], "" or none. CPUs that the machine lacks are ignored.

_duration_
	A number with a unit: ms, s, min or h.

_flag_
	true or false; also yes, no, on and off.

_glob_
	Put it in quotes if it holds \*, ?, [ or a colon, which have meanings in YAML.

_number_
	Always decimal, also with a leading zero.

Letter case does not matter in values, globs included, except in a path or a unit. Keys are in lower case.

# SYNTAX

A file is one YAML document in UTF-8, UTF-16 or UTF-32, with or without a byte order mark. Lines end in LF or CR LF; in UTF-8, CR alone works too. Anchors and aliases work.

What could be misread is refused, with its file, line and cause: an unknown key or value (with the nearest right one), a key given twice, a key with no value, a duration with no unit, a tab in the indentation, a quote that is not closed on its line, a typographic quote, a second document, a tag or a merge key.

*nvmebalance*(8) gives the limits on size, nesting and aliases. _/usr/share/nvmebalance/policy.schema.json_ lets an editor check the usual spellings.

# EXAMPLE

```
version: 1
exclude_cpus: 0-1
metrics:
  listen: 127.0.0.1:9887
rules:
  - match: {transport: tcp, nqn: "nqn.2020-01.example:db*"}
    cpus: 64-71
  - match: {address: "0000:3b:00.0"}
    node: 1
    strategy: device
```

# SEE ALSO

*nvmebalance*(8)
