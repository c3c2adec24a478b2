/* SPDX-License-Identifier: GPL-2.0 */
#ifndef NVMEBALANCE_H
#define NVMEBALANCE_H

#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/device.h>
#include <linux/list.h>
#include <linux/mutex.h>

struct nb_queue;

/**
 * struct nb_ops - what finishes a queue's I/O on one transport
 * @file: the name of each queue's file in sysfs
 * @read_cpu: returns the present CPU, or the reason why it cannot be changed
 * @write_cpu: moves the work to a CPU, which the caller keeps online
 *
 * Both are called with the controller's lock held, and return a negative errno
 * to refuse.
 */
struct nb_ops {
	const char *file;
	int (*read_cpu)(struct nb_queue *queue);
	int (*write_cpu)(struct nb_queue *queue, unsigned int cpu);
};

/**
 * struct nb_ctrl - an NVMe controller that has at least one disk
 * @node: in the list of all controllers
 * @dev: the controller's device, which outlives its disks
 * @ops: for its transport
 * @dir: its directory in sysfs
 * @lock: serializes reads and writes of its files
 * @disks: its namespaces, any of which leads to the hardware queues
 * @queues: every I/O queue that it has had
 * @nr_queues: the length of @queues
 * @last_irq: the interrupt that was found last, to shorten the next search
 * @page: a buffer for reading the attributes of @dev
 */
struct nb_ctrl {
	struct list_head node;
	struct device *dev;
	const struct nb_ops *ops;
	struct kobject *dir;
	struct mutex lock;	/* protects what follows, and the queues */
	struct list_head disks;
	struct list_head queues;
	unsigned int nr_queues;
	unsigned int last_irq;
	char *page;
};

/**
 * struct nb_queue - one I/O queue
 * @node: in the controller's list
 * @ctrl: its controller
 * @qid: NVMe's number for it, from 1
 * @driver_data: the NVMe driver's own structure for it
 * @polled: whether it is in the set of poll queues
 * @layout_known: whether the fields after io_cpu have been found in @driver_data
 * @irq: where its interrupt was last found; only a hint
 * @original_cpu: the kernel's choice, before the first move
 * @moved_to: where the last move took it, or -1
 * @name: the name of its directory
 * @attr: its file
 * @attrs: the list of its files
 * @group: its directory
 */
struct nb_queue {
	struct list_head node;
	struct nb_ctrl *ctrl;
	unsigned int qid;
	void *driver_data;
	bool polled;
	bool layout_known;
	unsigned int irq;
	int original_cpu;
	int moved_to;
	char name[12];
	struct kobj_attribute attr;
	struct attribute *attrs[2];
	struct attribute_group group;
};

extern const struct nb_ops nb_irq_ops;
extern const struct nb_ops nb_worker_ops;

int nb_add_disk(struct device *dev, struct gendisk *disk);
void nb_remove_disk(struct device *dev, struct gendisk *disk);
bool nb_ctrl_is_live(struct nb_ctrl *ctrl);

#endif /* NVMEBALANCE_H */
