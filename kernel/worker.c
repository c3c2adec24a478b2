// SPDX-License-Identifier: GPL-2.0
/*
 * Sets the CPU of an NVMe/TCP queue's worker. The driver reads the queue's
 * io_cpu each time that it wakes the worker, so one store moves it. The field
 * is private, and its surroundings are checked before every use.
 */
#include <linux/kallsyms.h>
#include <linux/net.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>
#include <net/sock.h>

#include "nvmebalance.h"

/* The start of struct nvme_tcp_queue, in drivers/nvme/host/tcp.c. */
struct nvme_tcp_queue_head {
	struct socket *sock;
	struct work_struct io_work;
	int io_cpu;
	int padding;
	struct mutex locks[];	/* two or three, then req_list and send_list */
};

/* Reading a list without its lock fails now and then on a busy queue. */
#define LIST_CHECK_TRIES	100

static bool runs_io_work(struct nvme_tcp_queue_head *head)
{
	char symbol[KSYM_SYMBOL_LEN];

	sprint_symbol(symbol, (unsigned long)READ_ONCE(head->io_work.func));
	return strstarts(symbol, "nvme_tcp_io_work+0x0/");
}

/* Until this holds, the pointers may be anything, so they are followed without faulting. */
static bool owns_socket(struct nvme_tcp_queue_head *head)
{
	struct socket *sock = READ_ONCE(head->sock);
	struct sock *sk;
	void *owner;

	return sock && !copy_from_kernel_nofault(&sk, &sock->sk, sizeof(sk)) &&
	       sk && !copy_from_kernel_nofault(&owner, &sk->sk_user_data, sizeof(owner)) &&
	       owner == head;
}

static bool is_list_head(struct list_head *list)
{
	struct list_head *back;

	return !copy_from_kernel_nofault(&back, &READ_ONCE(list->next)->prev, sizeof(back)) &&
	       back == list;
}

/*
 * Any small number passes for a CPU. So io_cpu is proved by its neighbours: had
 * a field come or gone here, send_list would be elsewhere or the padding in use.
 */
static bool ends_as_known(struct nvme_tcp_queue_head *head)
{
	struct llist_head *req_list;
	unsigned int i;

	for (i = 0; i < LIST_CHECK_TRIES && !head->padding; i++) {
		req_list = (void *)&head->locks[2 + i % 2];
		if (is_list_head((void *)(req_list + 1)))
			return true;
	}
	return false;
}

/*
 * The disk keeps the queue's memory. Its socket is released only after the
 * controller has left the live state, and freed an RCU grace period later. So
 * a queue that is found live under rcu_read_lock() stays whole until the unlock.
 */
static int checked_io_cpu(struct nb_queue *queue)
{
	struct nvme_tcp_queue_head *head = queue->driver_data;
	int cpu;

	if (!nb_ctrl_is_live(queue->ctrl))
		return -EAGAIN;
	/* Pairs with the driver's change of state, which follows the connection of its queues. */
	smp_rmb();
	if (!head || !runs_io_work(head))
		return -EPROTO;
	if (!owns_socket(head)) {
		/* A teardown changes the state before it disowns the socket. */
		smp_rmb();
		return nb_ctrl_is_live(queue->ctrl) ? -EPROTO : -EAGAIN;
	}

	if (!queue->layout_known && !ends_as_known(head))
		return -EPROTO;
	queue->layout_known = true;

	cpu = READ_ONCE(head->io_cpu);
	/*
	 * Such a queue could not be put back: the driver may use io_cpu as an
	 * array index, so WORK_CPU_UNBOUND must never be written.
	 */
	if (cpu == WORK_CPU_UNBOUND)
		return -ENODATA;
	return cpu >= 0 && cpu < nr_cpu_ids && cpu_possible(cpu) ? cpu : -EPROTO;
}

static int nb_worker_read_cpu(struct nb_queue *queue)
{
	int cpu;

	rcu_read_lock();
	cpu = checked_io_cpu(queue);
	rcu_read_unlock();
	return cpu;
}

static int nb_worker_write_cpu(struct nb_queue *queue, unsigned int cpu)
{
	struct nvme_tcp_queue_head *head = queue->driver_data;
	int from;

	rcu_read_lock();
	from = checked_io_cpu(queue);
	/* A reconnect that has made its own choice since the check keeps it. */
	if (from >= 0 && cmpxchg(&head->io_cpu, from, cpu) != from)
		from = -EAGAIN;
	rcu_read_unlock();
	return min(from, 0);
}

const struct nb_ops nb_worker_ops = {
	.file		= "worker_cpu",
	.read_cpu	= nb_worker_read_cpu,
	.write_cpu	= nb_worker_write_cpu,
};
