// Counts where NVMe requests are made and where they finish. The reader empties every map at each sample, so the
// maps hold only what is busy. Each counter is keyed by a CPU, so no two CPUs contend for one.

#include "batching.bpf.h"
#include "kernel_types.bpf.h"
#include "packets.bpf.h"
#include "tally.bpf.h"

// The kernel lets only programs with a GPL-compatible licence read its structures.
char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define HASH_MAP(name, key_type, value_type, capacity) \
  struct {                                             \
    __uint(type, BPF_MAP_TYPE_HASH);                   \
    __uint(map_flags, BPF_F_NO_PREALLOC);              \
    __uint(max_entries, capacity);                     \
    __type(key, key_type);                             \
    __type(value, value_type);                         \
  } name SEC(".maps")

HASH_MAP(nb_queues, struct queue_key, struct tally, NB_MAX_TALLIES);
HASH_MAP(nb_threads, struct thread_key, struct tally, NB_MAX_THREADS);
HASH_MAP(nb_interrupts, struct interrupt_key, struct tally, NB_MAX_INTERRUPTS);
// The key is the address of nvme-tcp's own queue, to which both the hardware queue and its socket point.
HASH_MAP(nb_sockets, __u64, struct followed_socket, NB_MAX_SOCKETS);
// A packet has no socket yet when it leaves the NIC, so the sockets that we follow are also listed by their flows.
HASH_MAP(nb_flows, struct flow_key, struct queue_key, NB_MAX_SOCKETS);
HASH_MAP(nb_arrivals, struct arrival_key, struct tally, NB_MAX_TALLIES);

// The reader shares the memory of these, so using them takes no system call.
__u32 counting_submitters = 0, counting_all = 0, following_sockets = 0, sample_number = 0;
__u32 has_tallies = 0;  // While this is 0, the reader need not search the maps.

// Returns null if the map is full.
static __always_inline struct tally* tally_at(void* map, const void* key) {
  struct tally* tally = bpf_map_lookup_elem(map, key);
  if (tally) return tally;
  const struct tally zero = {};
  bpf_map_update_elem(map, key, &zero, BPF_NOEXIST);
  has_tallies = 1;
  return bpf_map_lookup_elem(map, key);
}

enum counter { SUBMITTED = 1, THREAD, INTERRUPT, RECEIVED, ARRIVED };

static __always_inline __u32 hash_of_disk(enum counter counter, const struct disk_id* disk) {
  __u32 hash = mix(sample_number, counter);
#pragma unroll
  for (unsigned i = 0; i < NB_DISK_ID_WORDS; ++i) hash = mix(hash, disk->words[i]);
  return hash;
}

// Returns the tally to add `*events` to, or null while the event is held back for a later batch.
static __always_inline struct tally* queue_tally(enum counter counter, const struct queue_key* key, __u32* events) {
  *events = batch_event(mix(hash_of_disk(counter, &key->disk), (__u32)key->hardware_queue << 16 | key->cpu));
  return *events ? tally_at(&nb_queues, key) : NULL;
}

// Every request passes here, passthrough too, and on the path disk alone: a multipath head makes none.
// Another CPU may issue it, but its software queue tells which one made it.
SEC("tp_btf/block_rq_issue")
int nb_submitted(const __u64* arguments) {
  if (!counting_submitters) return 0;
  const struct request* request = argument_after_queue(arguments, bpf_core_type_exists(btf_trace_block_rq_issue___old));
  struct queue_key key = {.sample = sample_number};
  if (!identify(disk_of_request(request), &key.disk)) return 0;
  key.hardware_queue = request->mq_hctx->queue_num;
  key.cpu = request->mq_ctx->cpu;
  __u32 events = 0;
  struct tally* tally = queue_tally(SUBMITTED, &key, &events);
  if (!tally) return 0;
  if (tally->submitted == 0 && following_sockets) {
    const __u64 driver_queue = (__u64)request->mq_hctx->driver_data;
    const struct followed_socket socket = {key};
    bpf_map_update_elem(&nb_sockets, &driver_queue, &socket, BPF_ANY);
  }
  __sync_fetch_and_add(&tally->submitted, events);
  return 0;
}

// This counts every device's interrupts, and the reader picks ours. A program at the entry of the function that
// completes a request would be more direct, but costs sixty times as much to attach, and older arm64 kernels refuse it.
SEC("tp_btf/irq_handler_entry")
int BPF_PROG(nb_interrupted, int irq) {
  if (!counting_all) return 0;
  const struct interrupt_key key = {irq, bpf_get_smp_processor_id(), sample_number};
  const __u32 events = batch_event(mix(mix(key.sample, INTERRUPT), key.irq));
  struct tally* tally = events ? tally_at(&nb_interrupts, &key) : NULL;
  if (tally) __sync_fetch_and_add(&tally->handled, events);
  return 0;
}

static __always_inline struct followed_socket* followed(const struct sock* socket) {
  if (!following_sockets) return NULL;
  const __u64 driver_queue = (__u64)socket->sk_user_data;
  return driver_queue ? bpf_map_lookup_elem(&nb_sockets, &driver_queue) : NULL;
}

static __always_inline struct queue_key on_this_cpu(const struct followed_socket* socket) {
  return (struct queue_key){socket->queue.disk, socket->queue.hardware_queue, bpf_get_smp_processor_id(),
                            sample_number};
}

// A TCP worker passes here after each attempt to read its socket. An attempt that found nothing finished no request.
SEC("tp_btf/tcp_rcv_space_adjust")
int BPF_PROG(nb_read, struct sock* socket) {
  struct followed_socket* known = followed(socket);
  if (!known) return 0;
  const struct tcp_sock* tcp = bpf_skc_to_tcp_sock(socket);
  if (!tcp) return 0;
  const __u32 bytes = known->read_in_sample == sample_number ? tcp->copied_seq - known->read_up_to : 0;
  known->read_up_to = tcp->copied_seq;
  known->read_in_sample = sample_number;
  if (bytes == 0) return 0;
  const struct queue_key key = on_this_cpu(known);
  struct tally* tally = tally_at(&nb_queues, &key);
  if (tally) __sync_fetch_and_add(&tally->handled, bytes);
  return 0;
}

static __always_inline bool carries_data(const struct sk_buff* segment) {
  enum { DATA_OFFSET_BYTE = 12 };  // of the TCP header: its upper half is the header's length in words
  __u8 byte = 0;
  bpf_probe_read_kernel(&byte, 1, BPF_CORE_READ(segment, data) + DATA_OFFSET_BYTE);
  return segment->len > (byte >> 4) * 4U;
}

SEC("tp_btf/tcp_probe")
int BPF_PROG(nb_received, struct sock* socket, struct sk_buff* segment) {
  const struct followed_socket* known = followed(socket);
  if (!known || !carries_data(segment)) return 0;
  const struct queue_key key = on_this_cpu(known);
  __u32 events = 0;
  struct tally* tally = queue_tally(RECEIVED, &key, &events);
  if (!tally) return 0;
  struct flow_key flow = {};
  if (tally->received == 0 && read_flow(BPF_CORE_READ(segment, head) + segment->network_header, &flow)) {
    bpf_map_update_elem(&nb_flows, &flow, &key, BPF_ANY);
  }
  __sync_fetch_and_add(&tally->received, events);
  return 0;
}

// The three ways in which a driver hands in a packet all come before RPS, which may move it and replace its hash.
static __always_inline int count_arrival(const struct sk_buff* packet, const unsigned char* payload) {
  struct arrival_key key = {};
  if (!read_arriving_flow(packet, payload, &key.flow) || !bpf_map_lookup_elem(&nb_flows, &key.flow)) return 0;
  key.interface = packet->dev->ifindex;
  key.hash = packet->hash;
  // The kernel adds one to a receive queue, and has 0 if the driver names none.
  key.receive_queue = packet->queue_mapping ? packet->queue_mapping - 1 : 0;
  key.cpu = bpf_get_smp_processor_id();
  key.sample = sample_number;
  const __u32 stream = mix(mix(mix(key.sample, ARRIVED), key.flow.source), key.flow.destination_port);
  const __u32 events = batch_event(mix(mix(stream, key.interface), key.receive_queue));
  struct tally* tally = events ? tally_at(&nb_arrivals, &key) : NULL;
  if (tally) __sync_fetch_and_add(&tally->received, events);
  return 0;
}

SEC("tp_btf/napi_gro_receive_entry")
int BPF_PROG(nb_arrived, struct sk_buff* packet) {
  return following_sockets ? count_arrival(packet, BPF_CORE_READ(packet, data)) : 0;
}

SEC("tp_btf/netif_receive_skb_entry")
int BPF_PROG(nb_arrived_bare, struct sk_buff* packet) {
  return following_sockets ? count_arrival(packet, BPF_CORE_READ(packet, data)) : 0;
}

// Such a packet may be all in pages. GRO then keeps the address of its headers first in the control block.
SEC("tp_btf/napi_gro_frags_entry")
int BPF_PROG(nb_arrived_paged, struct sk_buff* packet) {
  if (!following_sockets || !packet) return 0;
  const unsigned char* payload = BPF_CORE_READ(packet, data);
  if (packet->len == packet->data_len) bpf_core_read((void*)&payload, sizeof payload, &packet->cb);
  return count_arrival(packet, payload);
}

// Unlike the issue of a request, this always runs in the task that wants the I/O.
SEC("tp_btf/block_getrq")
int nb_thread(const __u64* arguments) {
  if (!counting_all) return 0;
  const struct bio* bio = argument_after_queue(arguments, bpf_core_type_exists(btf_trace_block_getrq___old));
  struct thread_key key = {.cpu = bpf_get_smp_processor_id(), .sample = sample_number};
  if (!identify(disk_of_bio(bio), &key.disk)) return 0;
  const __u32 events = batch_event(mix(hash_of_disk(THREAD, &key.disk), (__u32)bpf_get_current_pid_tgid()));
  if (!events) return 0;

  const struct task_struct* task = (const void*)bpf_get_current_task();
  const unsigned flags = BPF_CORE_READ(task, flags);
  key.is_process = !(flags & PF_KTHREAD);
  if (flags & PF_WQ_WORKER) {
    const struct kthread* thread = kthread_of(task);
    const struct worker* worker = BPF_CORE_READ(thread, data);
    BPF_CORE_READ_STR_INTO(&key.name, worker, current_pwq, wq, name);
  } else {
    BPF_CORE_READ_STR_INTO(&key.name, task, group_leader, comm);
  }
  key.cgroup = key.is_process ? bpf_get_current_cgroup_id() : owner_of_bio(bio);
  struct tally* tally = tally_at(&nb_threads, &key);
  if (!tally) return 0;
  __sync_fetch_and_add(&tally->submitted, events);
  tally->thread = (__u32)bpf_get_current_pid_tgid();
  return 0;
}
