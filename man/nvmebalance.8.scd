nvmebalance(8)

# NAME

nvmebalance - keep NVMe interrupts and workers beside the CPUs that submit I/O

# SYNOPSIS

*nvmebalance* _command_ [_option_...]

*nvmebalance --dry-run* [_option_...]

# DESCRIPTION

An I/O is submitted on one CPU and finished on another: by an interrupt (PCIe), or by the NIC's receive path and an nvme_tcp worker (TCP). When the two are on different NUMA nodes, every request drags cache lines across the machine. *nvmebalance* sees who submits, and moves the finishing work next to them.

_Locality_ is the figure that it raises: the share of a controller's finishing work that runs on the submitter's node. On many hosts the kernel has this right already; there *nvmebalance* says so and writes nothing.

Each old value goes into a journal before it is overwritten, so that *restore* can put it back. The daemon never resets or reconnects a controller, loads a module, moves a service that the policy does not list, or edits another service's files. Where that would help, it prints advice, and *remedy* carries some of that out when you run it. Nothing that *nvmebalance* runs or prints disconnects a controller.

It needs no policy; to write one, see *nvmebalance.yaml*(5).

# COMMANDS

*plan* [--root] [--host] [--config] [--observe] [--submitters] [--json] [--format] [--all] [--check] [--fail-on] [--dry-run]
	Print what would change, and why. It writes nothing and needs no root, though without root it sees less of who submits.

*apply* [--root] [--host] [--config] [--observe] [--submitters] [--json] [--all] [--dry-run]
	Plan once and write. Only one *apply*, *daemon*, *restore* or *trial* runs at a time. If irqbalance does not answer and that holds a change back, it waits up to 12 s and then fails.

*daemon* [--root] [--host] [--config] [--dry-run] [--reload-on-change]
	Keep planning and writing, in the foreground; this is what _nvmebalance.service_ runs. It corrects a mask that is not allowed at once, and makes any other move only for a clear gain that lasts. SIGHUP reloads the policy, or keeps the last good one if the new one is bad. SIGTERM and SIGINT stop it, and it restores unless the policy says otherwise.

*restore* [--root] [--host] [--after-crash]
	Put back the values in the journal, except those that somebody else has changed since. It reads no policy, so it works when that is broken. It also forgets which settings were yielded. Each interrupt goes back to the CPU that it fired on, unless its queue is idle and the kernel moves it only with an interrupt. It fails if a value could not be read or handed back, or if the journal was damaged or names a kind of setting that this version lacks.

*remedy* [_ADVICE-ID_...] [--root] [--host] [--config] [--observe] [--submitters] [--yes] [--allow-single-path] [--persist] [--undo]
	Carry out the advice _unbound-workqueue_, _iopolicy-numa_ and _reconnect_; without an id, all of those that stand. It prints its steps and their cost, and takes them only with *--yes* or after a question on the terminal. It needs root, and runs beside the daemon. See *REMEDY*.

*status* [--root] [--host] [--json] [--all] [--watch] [--quiet]
	Ask the running daemon for each controller's locality, who submits, its latest moves, what it has yielded, and its advice; see *READING THE STATUS*. Anybody may ask, but only root is told the names of processes and units. The answer takes about a second, as the daemon watches the load for it. It fails if no daemon runs; one with *--dry-run* does not count.

*trial* [--root] [--host] [--config] [--observe] [--submitters] [--duration] [--unit] [--json]
	Under the present load, alternate the planned placement and the original in 30 pairs of short blocks, each pair in random order. Print IOPS, throughput, and mean and 99th-percentile latency for reads and for writes, with confidence intervals and a verdict: _better_, _worse_ if any figure is, or no measurable difference. It restores at its end, on Ctrl-C, and if it is killed. Stop the service first. The 99th percentile takes BPF, and 100 requests in a block.

*check-config* [_FILE_] [--root] [--config] [--quiet]
	Check the policy, or _FILE_. A fault is reported with its file, line and cause. It also names the controllers behind each rule's _path_. It warns, as *plan*, *apply* and the daemon do, of a rule that applies to no controller and of CPUs that are not online; the policy is valid all the same.

*locate* _PATH_ [--root] [--config] [--json]
	Name the controllers, nodes and CPUs behind a file, mount or block device, through partitions, device mapper, md, loop, multipath, btrfs and overlay.

*run* --near _PATH_ [--root] [--config] -- _COMMAND_...
	Start _COMMAND_ on the CPUs that *locate* names for _PATH_, with their memory preferred but not bound.

*probe* _DEVICE_ [--json]
	Time small direct reads from each node in turn, and name the drive's node if the difference is significant. It never writes to the drive. The answer is kept for later plans.

	For an NVMe-TCP controller, ask the target how many I/O queues it grants at most, and keep that for later advice. This sends one Get Features admin command, which no other command does. *If the target does not answer in time, the kernel resets the controller.*

*capture* --output _FILE_ [--root] [--observe]
	Save all that *plan* reads as an archive for *--root*, with serials, host addresses, MACs, NQNs, mount points and the names of volumes and units replaced.

# OPTIONS

*--root* _DIR_|_ARCHIVE_
	Read _sys/_ and _proc/_ from here. The default policy and the journal then lie inside it too, and nothing outside it is touched. *apply*, *daemon*, *restore*, *remedy*, *status* and *trial* need a directory. An archive is a tar file, plain or compressed with gzip, bzip2, xz, lzma, lzip, lz4 or zstd.

*--host* _DIR_
	In a container: this is the live host, and its _/proc_, _/sys_, _/run_ and every other path are mounted below _DIR_. The container must share the host's process ids and network.

*--config* _FILE_
	Read this policy alone, in place of those in _/etc/nvmebalance_.

*--observe* _DURATION_
	Watch submitters this long first, such as *500ms* or *10s*; *0* does not watch. For *plan*, *apply*, *remedy* and *trial* on a live host the default is *2s*.

*--submitters* [_CONTROLLER_=]_CPULIST_
	Suppose that the load runs on these CPUs, for one controller (*nvme0=4-7*) or for all. It may be repeated.

*--json*
	Print one JSON document on standard output; see *JSON*.

*--format* table|json|script
	How *plan* prints. A _script_ makes the writes from bash, with RFS in place of RSS slots, for a host that may not run a daemon, and takes them back if its argument is _undo_. It holds for this boot only. Advice and withheld changes are comments in it, and a managed vector is reported but is no error. With *NVMEBALANCE_ROOT* set to a directory, it writes below that and leaves threads alone.

*--all*
	Show every controller, queue, change and piece of advice. By default like ones are folded together, and so are the alternatives to a recommendation.

*--check*
	Exit with 3 if there is anything to change. Withheld changes count too, as under _mode: observe_.

*--fail-on* _VERDICT_[,...]
	Exit with 3 if the host's verdict is one of these, such as *fixable,needs-operator*; see *Verdicts*.

*--dry-run*
	Only report. Alone, or with *apply*, it is the same as *plan*. With *daemon*, it logs what would change, and takes no lock.

*--after-crash*
	Restore only if a daemon that was to restore on exit ended without doing so. What was yielded stays so. The service runs this when it stops.

*--yes*
	Take the steps of *remedy* without a question. It does not imply *--allow-single-path*.

*--allow-single-path*
	Let *remedy* reset the last path of a disk. *If the target refuses the reconnect, the kernel deletes the disk.*

*--persist*
	Let *remedy* also write a modprobe file and a udev rule, which keep its work after a reboot.

*--undo*
	Reverse all that *remedy* has done, and remove those files. It reads no policy.

*--quiet*
	With *check-config*: print only faults, and not the policy. With *status*: print nothing, and only test that the daemon answers.

*--watch*
	Keep the status up to date, until *q* or Ctrl-C. In a pipe it prints one after another. *NO_COLOR* turns colour off.

*--duration* _DURATION_
	The length of a *trial*: *2min* by default, and at least *6s*. A longer one finds smaller differences.

*--unit* _UNIT_
	Make *trial* alternate this service or scope between the node of its drives and all CPUs, and change nothing else.

*--reload-on-change*
	Read the policy every 5 s, and reload when it has changed.

*--near* _PATH_
	The file, mount or block device that *run* starts its command beside.

*-o*, *--output* _FILE_
	The archive that *capture* writes.

*-h*, *--help*
	Print the options of the program, or those of one command with an example.

*--version*
	Print the version.

An option with an empty value is a usage error.

# EXIT STATUS

*0*
	Done; also on a host with no NVMe.

*1*
	Failed. For *remedy*, also if it refused a part of what was wanted.

*2*
	Bad usage, policy or *--root*.

*3*
	*plan --check* found something to change, or the verdict is one that *--fail-on* lists.

Once *run* has started its command, the status is that command's. It is 127 if the command is not found, and 126 if it cannot be started.

# READING A PLAN

The headline gives the verdict, what the changes would make better, and any *Harms*. If there are harms although the verdict is _optimal_, it opens with them. Below it are the *overloaded* CPUs, each with the controllers whose work runs there, and the CPUs that have room. Then come the volumes, with their mounts and controllers.

For each controller or group of like ones follow its *node* and the evidence for it, its *submitters*, each *unit* among them with the nodes of its CPUs, memory and drives, its *locality* by node and by *cache*, now and after the changes, how much of its *data* stays on one node, the queues that stay where they are and why, and each *change*. A folded row whose values differ gives one of them as an example. Before Linux 6.12 only a write shows whether the kernel manages a vector, so such a change says that it may be refused. Warnings go to standard error.

Advice comes last. One piece is _recommended_, with its effect, its price, and any command on a line of its own, for a root shell. Then come _further_ advice for other faults, each _alternative_ to the recommendation in one line, and any _remark_, which does not count for the verdict. *status* gives the same advice.

The table is for people and its wording may change. Scripts should use *--json*.

## Verdicts

*optimal*
	No setting would gain anything. The data may still cross sockets; see *Harms*.

*fixable*
	The changes would improve it.

*needs-operator*
	No setting that *nvmebalance* may write improves it; see the advice.

*unknown*
	There is nothing to change, but too little is known to judge it. Most often no observer is permitted: run as root, or give *--submitters*.

## Harms

*overload*
	I/O finishes on saturated CPUs.

*barred-cpu*
	I/O finishes on isolated or excluded CPUs.

*outside-unit*
	I/O finishes outside the CPUs that its service, container or virtual machine is confined to.

*cache*
	I/O finishes on its submitter's node, but in another last-level cache.

*one-path*
	Multipath leaves optimized paths idle.

*remote-data*
	At least 70% of the load runs on one other node or socket than the drive or the NIC. A volume that spans nodes has no better side, and is left out.

## Observers

*bpf*
	A BPF program counts requests by controller, queue and CPU.

*perf*
	Perf counters on a tracepoint count requests by controller and CPU. On Debian the service needs the drop-in _perf-counters.conf_ for this.

*interrupts*
	Interrupt counts show which queues are busy, but not which of a queue's CPUs submits.

*supposed*
	*--submitters* was given.

*none*
	Submitters are unknown.

## Parts of locality

*interrupt*
	PCIe: the interrupt handler. This is the controller's locality.

*completion*
	The end of the request, which rq_affinity can send back to the submitter.

*worker*
	TCP: the nvme_tcp worker.

*receive*
	TCP: the NIC's receive path.

*arrival*
	TCP: the NIC's interrupt and its NAPI poll, before RPS or RFS. Only BPF measures it. The lowest of *worker*, *receive* and a measured *arrival* is the controller's locality.

## Sources of a node

The first that answers is used. Its confidence is _certain_, _likely_, _guess_ or _none_.

*policy*
	A rule's node. Certain.

*single-node*
	The machine has one node. Certain.

*kernel*
	The device's numa_node, unless a bridge above it contradicts that. Certain.

*nic*
	TCP: the node of the NIC that carries the connection, with that NIC's confidence.

*bus*
	A parent bridge, the root bus or a sibling device. Likely.

*firmware*
	Tables that name the root bridge's node or package. Likely.

*probe*
	What *nvmebalance probe* measured. Likely.

*bus-number*
	The root bus's number. A guess.

*none*
	Nothing tells.

## Kinds of change

*irq-affinity*
	The CPU of a drive's vector: _/proc/irq/N/smp_affinity_list_.

*managed-irq-cpu*
	The CPU of its own mask on which a managed vector fires. It needs the *KERNEL MODULE*.

*thread-affinity*
	The CPU of a vector's IRQ thread.

*rq-affinity*
	A disk's _queue/rq_affinity_.

*irqbalance-ban*
	The IRQs that irqbalance leaves alone, set through its socket.

*workqueue-cpumask*, *workqueue-scope*, *workqueue-strict*
	The CPUs, affinity scope and strictness of the unbound nvme_tcp workqueue, which all TCP controllers share.

*worker-cpu*
	The CPU of a TCP queue's bound worker. It needs the *KERNEL MODULE*.

*unit-cpus*
	The _AllowedCPUs=_ of a unit that the policy lists under _applications_, at run time only. Only the daemon and *trial* write it.

*io-cpu*
	A TCP queue's _io_cpu_, on a kernel that has that file. It cannot be handed back, so the policy must allow it.

*cpu-affinity-list*
	The nvme_tcp module's _cpu_affinity_list_, on a kernel patched to have it.

*nic-irq-affinity*
	The CPU of a NIC's vector.

*ntuple-rule*
	The receive queue of a NIC's rule for one connection, which is named by its source and destination.

*rss-slot*
	A NIC's RSS table: _default_, or an even layout with the slots that differ from it, as in _blocks8,17=3_.

*rps*, *xps*
	A NIC queue's _rps_cpus_ or _xps_cpus_.

*rfs-table*, *rfs-flows*
	_net.core.rps_sock_flow_entries_, and a NIC queue's _rps_flow_cnt_.

## Reasons

For a change:

*follow-submitters*
	It comes nearer to the CPUs that submit.

*outside-queue*
	The interrupt may fire on CPUs that never submit to its queue, and goes to one that does.

*cpu-not-allowed*
	The mask has an offline, isolated or excluded CPU.

*spread*
	It leaves a crowded CPU.

*overloaded*
	It leaves a saturated CPU, or makes way for work that does.

*outside-unit*
	It goes to the CPUs of the service or virtual machine that submits.

*device-node*
	It goes to the controller's node.

*one-cpu*
	The kernel does not say which CPU of the mask it uses, so one is chosen.

*complete-at-home*
	Each request is to end on the node that submitted it.

*follow-worker*
	The network's work comes beside the nvme_tcp worker.

*nic-node*
	It goes to the node of both the NIC and the worker.

*keep-from-irqbalance*
	irqbalance would move the vector again.

*near-drives*
	A listed unit goes to the node that most of its I/O goes to.

*short-of-cpu*
	It gets all CPUs again, because it waits for one or because its node is nearly full.

*no-better-node*
	It gets all CPUs again, because its I/O or its memory is elsewhere.

*hand-back*
	The original value goes back. The change says why.

*undo-harm*
	The guard found that the last move made I/O slower.

For a queue that stays:

*in-place*
	No move would clearly gain.

*idle*
	It has no I/O to follow.

*kernel-managed*
	The kernel does not let its vector move.

*polled*
	The submitter polls, so there is no interrupt.

*worker-fixed*
	The kernel binds its worker to one CPU.

*yielded*
	Somebody else has tuned it.

*guarded*
	Its last move was undone, and the guard is waiting.

*ignored*
	The policy says to leave it alone.

*not-live*
	The controller is resetting, connecting or going away.

*no-lever*
	It has nothing that can be set.

## Advice

*managed-vector-remote*
	A vector that cannot move fires on another node than its submitters.

*managed-vector-on-barred-cpu*
	A vector that cannot move fires on an isolated or excluded CPU.

*too-few-queues*
	More I/O queues would bring the work nearer. For NVMe-TCP they come with the next connect; the advice gives the fewest that help on this kernel, and the place to ask for them.

*target-caps-queues*
	So they would, but the target told *probe* that it grants too few.

*worker-remote*
	A TCP worker is bound to another node, and this kernel is not sure to put it nearer with more queues.

*worker-on-barred-cpu*
	A TCP worker runs on a CPU that is not allowed, and cannot be kept off it.

*arrival-remote*
	A TCP controller's replies interrupt another node than their worker's, and no rule or RSS slot can move them.

*arfs*
	Our RFS switches on aRFS too, for all flows of the NIC, because its _ntuple_ feature is on.

*receive-on-barred-cpu*
	The NIC's receive path for a TCP controller runs on an isolated or excluded CPU, and we do not move it.

*out-of-reach*
	Locality stays low for a cause that no other advice names, such as a node with no allowed CPU.

*unbound-workqueue*
	With wq_unbound=Y the TCP worker could follow the load. *remedy* carries it out.

*install-module*
	What the *KERNEL MODULE* would gain on this host. It is not in the log or the metrics, and does not count for the verdict.

*allow-io-cpu*
	The kernel can move the TCP worker, if the policy allows what is irreversible.

*reconnect*
	A new worker CPU takes effect only when the controller connects. *remedy* carries it out.

*cpu-overloaded*
	Saturated CPUs finish I/O while others have room, and we cannot move the work so that it helps.

*other-cache*
	A vector or worker that cannot move is in another L3 cache or cluster than its submitters. Or a receive path is in
	another L3 cache, and RFS cannot be used.

*outside-unit*
	I/O finishes outside the CPUs of the service or virtual machine that submits it, and cannot be moved.

*workers-piled*
	Several controllers' workers share a saturated CPU.

*iopolicy-numa*
	Multipath sends a heavy load, or that of several nodes, down one of several optimized paths. The command selects _queue-depth_ where the kernel has it, and else _round-robin_. *remedy* does the same, and can keep it.

*network-off*, *nic-shared*, *nic-tuned*
	The receive path is remote, and the NIC is left alone: the policy says so, it mostly carries other traffic, or somebody else has tuned it.

*irqbalance-unreachable*, *irqbalance-list-full*
	irqbalance runs, but our vectors cannot be banned through its socket.

*unit-left-alone*
	The policy lists a unit that cannot be placed just now. The text says why.

*vmd*
	The drive's interrupts pass through an Intel VMD bridge, and are left alone.

*slow-link*
	The PCIe link is below the drive's rated speed or width.

*kernel-submitter*
	A kernel thread on another node, not the application, submits much of the I/O.

*remote-submitter*
	Most of the load is on another node than the device, and its volume does not span nodes. If one service makes that load, root is told how to measure it with *trial --unit*, and then how to keep it there.

*yielded*
	A setting is left to whoever tuned it.

*move-undone*
	The guard undid a move, as latency rose or throughput fell after it.

*no-such-node*
	A rule names a node that the machine lacks.

*no-allowed-cpu*
	Every CPU that the controller could use is offline, isolated or excluded.

# REMEDY

For _unbound-workqueue_, from Linux 6.9, *remedy* sets nvme_tcp's parameter wq_unbound and resets each path of the volumes that have the advice, one at a time, the busiest last. A worker then runs on the CPU that wakes it, and the daemon steers the replies to the submitter. If the id is named and nothing has that advice, it acts on the busy NVMe-TCP controllers whose queues serve several CPUs, or on all such if none is busy. A controller that the policy ignores is never reset.

For _iopolicy-numa_ it sets the subsystem's iopolicy. For _reconnect_, on a kernel patched to have cpu_affinity_list, it resets the controller.

A reset keeps the disks, their mounts and the connection's options. Passthrough commands in flight can fail. If the target refuses the reconnect, the kernel deletes the controller. So just before each reset *remedy* checks that each namespace has another native multipath path that is live, with an ANA state of optimized or non-optimized. After it, it waits up to 35 s for the controller to be live again.

A last path needs *--allow-single-path*. Even then it is refused if it has TLS, authentication, a fast_io_fail_tmo, or a ctrl_loss_tmo of 0. A connection from another network namespace is always refused. With *--persist*, such a controller gets the change at the next boot, and that is no failure. A path that is down is not reset, and takes the change when it connects.

*remedy* stops at the first failure, and prints the state of all that it meant to touch. On Ctrl-C it stops after the step in hand. After that or a kill, a second run goes on from there, and *--undo* goes back. *--undo* resets by the same rules, and says what changes only at the next connect or boot. *restore* does not undo a remedy.

# KERNEL MODULE

The kernel offers no way to move a managed vector or a bound nvme_tcp worker. The optional kernel module (on Debian, the package _nvmebalance-dkms_) adds one, as files below _/sys/class/nvme/nvmeN/nvmebalance_. *nvmebalance* uses them whenever the module is loaded, needs no policy for that, and never loads it. Unloading it undoes its moves.

The module taints the kernel, and needs an enrolled key under Secure Boot. A vendor may decline to support such a kernel. From Linux 6.14 and 6.12.13, a queue that disconnects while its worker is moved skews the count of queues for each CPU by which nvme_tcp places new ones.

# READING THE STATUS

The grid has a row for each controller and a column for each node. Under *submit* is the node's share of the requests, and under *finish* its share of the interrupt handlers or TCP workers. The two should be alike; *!* marks where they are not. A dot is none, and *?* is unknown. A controller that is not live shows its state instead. Where they are known and fit, *cache* is the share of the work that finishes in its submitter's last-level cache, and *data* the share of the requests that come from the node of the drive or NIC. With many nodes the figures shrink to tenths. In a window too small for all, the busiest nodes and the controllers with the most remote requests are shown. Below the grid come the changes that are kept back, as under _mode: observe_.

# JSON

*plan --json*, *apply --json* and *status --json* print one object. Later versions may add fields and words, but rename none. CPU sets are kernel-style lists such as "0-3,8", shares run from 0 to 1, and what is unknown is null.

*schema*
	Always 1.

*verdict*, *mode*
	The host's verdict, and the policy's mode. With *apply*, these and all else describe the host as it was before the writes.

*observer*: *source*, *limitation*
	The observer in use, and why a better one is not.

*host*: *cpus*, *isolated*, *nodes*
	The online and the isolated CPUs. Each node has *id*, *cpus* and *has_memory*.

*host*: *overloaded_cpus*, *overload*, *cpus_with_room*
	The saturated CPUs that finish I/O. For each *cpu* of them, the share of its time that it is *busy*, the share that it spends *finishing* I/O, and the *controllers* whose work that is. The CPUs that could take some of that work.

*harms*: *id*, *text*
	What the headline says beside the verdict; see *Harms*.

*volumes*: *name*, *device*, *mounts*, *controllers*, *nodes*
	Each namespace, array, mapped device or btrfs file system on NVMe, unless it only serves as a member of another. The device is the kernel's name, such as dm-3. The mounts are the host's, and include those of partitions. The nodes are those of its drives or NICs that are known and can carry I/O.

*applications*: *unit*, *node*, *allowed_cpus*, *obstacle*
	Each running unit that the policy lists, with the node of its drives. It has either the CPUs that it is given, or one word for why it is left alone: kubelet, old-kernel, cpus-set, threads-pinned, unobserved, idle, spans-nodes, no-node, no-restore, memory-elsewhere, memory-too-large, no-room, backing-off or guarded.

*controllers*
	Every NVMe controller, and every NVMe PCI function whatever its driver. Each has:

	*name*, *transport*, *address*, *serial*, *model*, *nqn*, *state*
		As the kernel gives them. The name is null for a function that the nvme driver does not have.

	*verdict*, *strategy*
		Its own.

	*node*: *reported*, *physical*, *source*, *confidence*, *evidence*, *effective*
		The kernel's numa_node, -1 included; where the device is, and how that is known; and the node to work on. That is the physical node if it is certain or likely, else the one that submits most, else a guess, else null for all nodes.

	*submitters*: *source*, *by_node*, *requests_per_second*, *cpus*, *idle*
		The observer, and the share of requests under each node's id. An idle controller has no shares. *units* has the five busiest services, containers or virtual machines, each with *name*, *share*, the *cpus* that it submits on, those that it is *confined_to*, if it is, the UID of its *pod*, if it has one, and its shares by node as *runs_by_node*, *memory_by_node* and *drives_by_node*; null except for root with BPF. *status* adds *processes*: the five busiest, each with *name* and *share*; null except for root with BPF.

	*locality*: *now*, *planned*, *parts*, *planned_parts*, *work_by_node*
		Before the changes and after them, as one figure and by part; and each node's share of the handlers or workers now.

	*locality*: *cache*, *planned_cache*, *data*, *data_socket*
		As _now_ and _planned_, by last-level cache. The share of requests that are submitted on the node, and on the socket, of the drive or for TCP of the NIC; null unless that node is certain or likely.

	*queues*: *qid*, *cpus*, *irq*, *managed*, *runs_on*, *planned*, *reason*, *pending*
		The I/O queues: the CPUs that submit into each, its vector and whether the kernel manages it (both null for TCP and poll queues), where its vector or worker runs and will run, and why. It is pending while the kernel has a new mask and has not yet acted on it.

	*admin*
		The admin queue, in the same form, if it has a vector.

	*tcp*: *interface*, *ports*, *sockets*
		The interface that the route uses, the NICs below it, and the *local_address* and *local_port* of each socket to the target. Null for other transports.

*changes*: *controller*, *kind*, *path*, *from*, *to*, *reason*, *cause*, *controllers*, *may_be_refused*
	In the order of writing. The controller is null for a shared setting, and the controllers are all that it bears on. The cause says why a value is handed back. The path is as on the live host, and null for what is not a file.

	With *apply* there is one for each attempt, with *error* and *status*: _written_; _refused_, as the kernel manages the vector or will not move the thread, which is no failure; _stale_, as it changed after it was read; _no-free-vector_ on that CPU; _busy_; _blocked_, as the write has not returned; or _failed_.

*withheld*
	Changes that are wanted but kept back, by _mode: observe_, until a gain has lasted, after a failed write, or until irqbalance answers. Each also has its *text*.

*advice*: *controller*, *id*, *rank*, *text*, *summary*, *effect*, *price*, *command*
	The best first. The controller is null for advice about the host. The rank is _recommended_, _further_, _alternative_ or _remark_. The text is the summary, the effect and the price together.

*warnings*
	What could not be read, and what the policy says to no effect, as lines of text.

*status --json* adds *held*, the number of settings in the journal; *moves*, the last 100 writes, each a change with *status*, *error*, *time* (UTC), *seconds_ago* and *text*; and *yielded*, each with *controller*, *kind*, *path* and *value*.

*trial --json* prints *schema*; *verdict* (_better_, _worse_, _no-measurable-difference_ or _nothing-to-try_); *controllers*, *changes*, *pairs*, *block_seconds*, *confidence* and *limitation*; and *reads* and *writes*. Those two have *iops*, *bytes_per_second*, *mean_latency_seconds* and *tail_latency_seconds* (the 99th percentile). Each is null if it was not measured, or has *original*, *ours*, the relative *change* with its interval from *low* to *high*, and its own *verdict*.

*locate --json* prints *schema*, *controllers* (their names), *nodes* (their ids) and *cpus* (null if any drive's node is unknown); *drives*, each with *name*, *node*, *source* and *confidence*; and *other_disks*, those that are not NVMe.

*probe --json* prints *schema*, *controller*, *node* (null if none stands out), *median_microseconds*, *queue_cap* (null except for NVMe-TCP) and *text*.

# METRICS

The daemon offers these in Prometheus' text format if the policy has _metrics_. A share that is unknown has no sample. Figures of the load are at most 30 s old at the default interval.

*nvmebalance_locality_ratio*{controller, part}
	Locality, for each part and as _overall_.

*nvmebalance_cache_locality_ratio*{controller}
	Locality by last-level cache.

*nvmebalance_data_locality_ratio*{controller, domain}
	The share of requests that are submitted on the _node_, and on the _socket_, of the drive or NIC.

*nvmebalance_overloaded_cpus*, *nvmebalance_cpus_with_room*
	How many saturated CPUs finish I/O, and how many others could take some of that work.

*nvmebalance_submitters_ratio*{controller, node}
	The share of requests that each node submits.

*nvmebalance_requests_per_second*{controller}
	The rate of requests in the latest sample.

*nvmebalance_controller_info*{controller, transport, address, model, serial}
	Always 1.

*nvmebalance_verdict*{controller, verdict}
	1 for the controller's verdict and 0 for the others.

*nvmebalance_node_info*{controller, physical, effective, source, confidence}
	Always 1. A node that is unknown is an empty label.

*nvmebalance_advice*{controller, id}
	1 while the advice stands.

*nvmebalance_info*{mode, observer}
	Always 1.

*nvmebalance_withheld_changes*
	Changes that are wanted but kept back.

*nvmebalance_changes_total*{kind, reason}
	Settings written.

*nvmebalance_failures_total*
	Writes that failed.

*nvmebalance_passes_total*
	Times that the daemon has looked for something to do.

*nvmebalance_process_cpu_seconds_total*, *nvmebalance_process_resident_memory_bytes*
	What the daemon itself uses.

_nvmebalance.service_ may not make IP sockets. For _metrics.listen_ it asks _nvmebalance-port.socket_, which starts _nvmebalance-port@.service_: an unprivileged helper that binds the port, hands it over and ends. Neither unit filters the port's clients.

# LOG

The daemon logs each change with its controllers, its reason, and their locality before it and as expected after it. Some seconds later it logs the locality that it measures. It logs a verdict other than _optimal_, and each piece of advice, once that has stood for 5 s, and again with "cleared:" once it has been gone as long. What keeps coming back must be gone twice as long each time, up to 21 minutes.

A refusal, a yield, a warning or a failure that repeats is logged once until the next reload. *systemctl status* shows the verdict, or the write that is failing.

In the systemd journal, these lines have the fields CONTROLLER, once for each, PATH and REASON where they apply. *remedy* logs its steps to syslog, with the identifier _nvmebalance_.

# FILES

_/etc/nvmebalance/policy.yaml_, _/etc/nvmebalance/policy.d/\*.yaml_
	The policy; format version 1.

_/run/nvmebalance/journal_
	The original values; format version 1. A damaged journal is kept beside it as _journal.damaged-\*_, and its readable entries stay in use.

_/run/nvmebalance-port.sock_, _/usr/libexec/nvmebalance/open-port_
	The socket and the helper that open the metrics port.

_/run/nvmebalance/control_
	The socket that *status* calls.

_/run/nvmebalance/lock_
	Held by the one writer.

_/run/nvmebalance/remedy_, _/run/nvmebalance/remedy.lock_
	What *remedy* has done since the boot, and still means to do; format version 1. The lock of the one that runs.

_/etc/modprobe.d/nvmebalance-remedy.conf_, _/etc/udev/rules.d/99-nvmebalance-remedy.rules_
	Written by *remedy --persist*, and removed by *remedy --undo*.

_/etc/nvme/discovery.conf_, _/etc/nvme/config.json_, _/etc/stas/stacd.conf_
	Only looked at, to tell where more queues are to be asked for.

_/run/nvmebalance/restore-on-exit_
	Exists while a daemon that is to restore on exit has not done so.

_/var/lib/nvmebalance/probes/_
	The answers of *probe*; format version 1. A node holds only for the same drive at the same address, with the same nodes. A queue cap holds for the same target address, port and subsystem, until the next *probe* or until more queues than that are in use.

_/usr/share/nvmebalance/policy.schema.json_
	The policy's JSON Schema, for editors.

_/usr/share/nvmebalance/perf-counters.conf_
	A drop-in that lets the service use perf counters on Debian. Not enabled.

_/usr/share/nvmebalance/nvme-tcp-unbound.conf_
	A modprobe file that lets TCP workers move. Not enabled.

Archives from *capture* have format version 1.

# LIMITS

Input past a limit is refused, with a message that names it.

A policy file
	256 KiB, 16 levels of nesting and 1000 aliases. Anchors and aliases may expand to another 256 KiB.

The policy as a whole
	256 files in _policy.d_, and 1024 KiB for those and _policy.yaml_ together.

An archive
	128 MiB, before and after decompression; 100000 entries; 64 MiB of content; paths of 1024 bytes; 4 MiB and 100000 objects for a capture's manifest.

Numbers
	CPUs up to 16383, and nodes up to 4095, of which a machine may have 1024. A *--root* whose list of CPUs or nodes goes past them is refused. In a device's own files such a number costs only that file, with a warning.

A file of the machine
	64 KiB in /sys and /proc; 64 MiB for tables such as /proc/interrupts. A larger one counts as unreadable.

# EXAMPLES

See what would change, then keep it so:

```
nvmebalance plan
systemctl enable --now nvmebalance
nvmebalance status
```

If the advice is _unbound-workqueue_, carry it out under load, and keep it:

```
nvmebalance remedy --persist
```

Measure what it is worth under your own load:

```
systemctl stop nvmebalance
nvmebalance trial
systemctl start nvmebalance
```

Ask what a load on CPUs 4-7 would need, on a copy of the host:

```
nvmebalance capture -o host.tar.gz
nvmebalance plan --root host.tar.gz --submitters 4-7
```

Find a database's drives, and see what a program that is started beside them gets:

```
nvmebalance locate /srv/db
nvmebalance run --near /srv/db -- numactl --show
```

# SEE ALSO

*nvmebalance.yaml*(5), *irqbalance*(1), *nvme-connect*(1), *numactl*(8)
