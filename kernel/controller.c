// SPDX-License-Identifier: GPL-2.0
/*
 * A directory for each NVMe controller, with one file for each I/O queue.
 * README.md describes the files and their errors.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/capability.h>
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/pci.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "nvmebalance.h"

/* How long the restoring of a controller's queues waits for a scan or a move to end. */
#define RESTORE_TIMEOUT_MS	500

struct nb_disk {
	struct list_head node;
	struct gendisk *disk;
};

/* Used only in callbacks of the block class, which the driver core serializes. */
static LIST_HEAD(controllers);

/* The controller's structure is private, so its own sysfs attributes are asked. */
static bool attribute_is(struct device *dev, const char *name, const char *value, char *page)
{
	const struct attribute_group *const *group;
	struct device_attribute *found;
	struct attribute *const *attr;

	for (group = dev->groups; group && *group; group++) {
		for (attr = (*group)->attrs; attr && *attr; attr++) {
			if ((*group)->name || strcmp((*attr)->name, name))
				continue;
			found = container_of(*attr, struct device_attribute, attr);
			return found->show && found->show(dev, found, page) > 0 &&
			       sysfs_streq(page, value);
		}
	}
	return false;
}

/* Does not sleep. */
bool nb_ctrl_is_live(struct nb_ctrl *ctrl)
{
	lockdep_assert_held(&ctrl->lock);
	return attribute_is(ctrl->dev, "state", "live", ctrl->page);
}

static struct request_queue *any_request_queue(struct nb_ctrl *ctrl)
{
	struct nb_disk *first = list_first_entry_or_null(&ctrl->disks, struct nb_disk, node);

	return first ? first->disk->queue : NULL;
}

static int read_hctx(struct nb_queue *queue)
{
	struct request_queue *q = any_request_queue(queue->ctrl);
	struct blk_mq_hw_ctx *hctx;
	unsigned long i;
	int err = -ENODEV;

	if (!q)
		return -ENODEV;
	/* Whoever changes the hardware queues holds this lock, and may be waiting for I/O. */
	if (!mutex_trylock(&q->tag_set->tag_list_lock))
		return -EAGAIN;
	queue_for_each_hw_ctx(q, hctx, i) {
		if (i + 1 == queue->qid) {
			queue->driver_data = hctx->driver_data;
			queue->polled = hctx->type == HCTX_TYPE_POLL;
			err = 0;
			break;
		}
	}
	mutex_unlock(&q->tag_set->tag_list_lock);
	return err;
}

static int get_queue_cpu(struct nb_queue *queue)
{
	if (!nb_ctrl_is_live(queue->ctrl))
		return -EAGAIN;
	return read_hctx(queue) ?: queue->ctrl->ops->read_cpu(queue);
}

/*
 * The caller holds off CPU hotplug, and does so before it takes the controller's
 * lock: a hotplug can wait for I/O, and readers must not wait with it.
 */
static int move_queue(struct nb_queue *queue, unsigned int cpu)
{
	int from, err;

	from = get_queue_cpu(queue);
	if (from < 0)
		err = from;
	else if (!cpu_online(cpu))
		err = -ENXIO;
	else
		err = from == cpu ? 0 : queue->ctrl->ops->write_cpu(queue, cpu);
	if (err)
		return err;

	/* If it was not where we left it, the kernel has chosen again since. */
	if (from != queue->moved_to)
		queue->original_cpu = from;
	queue->moved_to = cpu;
	return 0;
}

static int try_restore(struct nb_queue *queue)
{
	int cpu = get_queue_cpu(queue);

	if (cpu == queue->moved_to)
		return move_queue(queue, queue->original_cpu);
	/* Anything else means that the kernel has chosen again, or will once it is live. */
	return cpu == -EAGAIN && nb_ctrl_is_live(queue->ctrl) ? cpu : 0;
}

static void restore_queues(struct nb_ctrl *ctrl)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(RESTORE_TIMEOUT_MS);
	struct nb_queue *queue;
	int err;

	list_for_each_entry(queue, &ctrl->queues, node) {
		if (queue->moved_to < 0)
			continue;
		for (;;) {
			err = try_restore(queue);
			if ((err != -EAGAIN && err != -EBUSY) || time_after(jiffies, deadline))
				break;
			msleep(20);
		}
		if (err)
			pr_info("%s: queue %u stays on CPU %d: error %d\n",
				dev_name(ctrl->dev), queue->qid, queue->moved_to, err);
	}
}

static const char *refusal_name(int err)
{
	switch (err) {
	case -EAGAIN:
		return "down";
	case -ENODEV:
		return "absent";
	case -ENODATA:
		return "none";
	case -EMEDIUMTYPE:
		return "unmanaged";
	case -EOPNOTSUPP:
		return "unsupported-chip";
	case -EPROTO:
		return "unknown-layout";
	default:
		return NULL;
	}
}

static int add_new_queues(struct nb_ctrl *ctrl);

static ssize_t cpu_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	struct nb_queue *queue = container_of(attr, struct nb_queue, attr);
	int cpu;

	if (mutex_lock_interruptible(&queue->ctrl->lock))
		return -ERESTARTSYS;
	/* A reset can bring more queues, and nothing announces them. */
	add_new_queues(queue->ctrl);
	cpu = get_queue_cpu(queue);
	mutex_unlock(&queue->ctrl->lock);

	if (cpu >= 0)
		return sysfs_emit(buf, "%d\n", cpu);
	return refusal_name(cpu) ? sysfs_emit(buf, "%s\n", refusal_name(cpu)) : cpu;
}

static ssize_t cpu_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			 size_t count)
{
	struct nb_queue *queue = container_of(attr, struct nb_queue, attr);
	unsigned int cpu;
	int err;

	if (!capable(CAP_SYS_NICE))
		return -EPERM;
	err = kstrtouint(buf, 10, &cpu);
	if (err)
		return err;
	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return -ERANGE;

	cpus_read_lock();
	mutex_lock(&queue->ctrl->lock);
	err = move_queue(queue, cpu);
	mutex_unlock(&queue->ctrl->lock);
	cpus_read_unlock();
	return err ?: count;
}

static int add_new_queues(struct nb_ctrl *ctrl)
{
	struct request_queue *q = any_request_queue(ctrl);
	struct nb_queue *queue;
	int err;

	while (q && ctrl->nr_queues < READ_ONCE(q->nr_hw_queues)) {
		queue = kzalloc(sizeof(*queue), GFP_KERNEL);
		if (!queue)
			return -ENOMEM;
		queue->ctrl = ctrl;
		queue->qid = ctrl->nr_queues + 1;
		queue->moved_to = -1;
		snprintf(queue->name, sizeof(queue->name), "%u", queue->qid);
		sysfs_attr_init(&queue->attr.attr);
		queue->attr.attr.name = ctrl->ops->file;
		queue->attr.attr.mode = 0644;
		queue->attr.show = cpu_show;
		queue->attr.store = cpu_store;
		queue->attrs[0] = &queue->attr.attr;
		queue->group.name = queue->name;
		queue->group.attrs = queue->attrs;

		err = sysfs_create_group(ctrl->dir, &queue->group);
		if (err) {
			kfree(queue);
			return err;
		}
		list_add_tail(&queue->node, &ctrl->queues);
		ctrl->nr_queues++;
	}
	return 0;
}

static struct nb_ctrl *find_ctrl(struct device *dev)
{
	struct nb_ctrl *ctrl;

	list_for_each_entry(ctrl, &controllers, node)
		if (ctrl->dev == dev)
			return ctrl;
	return NULL;
}

/* Returns NULL for a transport that has nothing to move. */
static struct nb_ctrl *create_ctrl(struct device *dev)
{
	struct nb_ctrl *ctrl = kzalloc(sizeof(*ctrl), GFP_KERNEL);
	int err = -ENOMEM;

	if (!ctrl)
		return ERR_PTR(err);
	ctrl->page = (char *)get_zeroed_page(GFP_KERNEL);
	if (!ctrl->page)
		goto free;

	if (attribute_is(dev, "transport", "tcp", ctrl->page)) {
		ctrl->ops = &nb_worker_ops;
	} else if (dev->parent && dev_is_pci(dev->parent) &&
		   attribute_is(dev, "transport", "pcie", ctrl->page)) {
		ctrl->ops = &nb_irq_ops;
	} else {
		err = 0;
		goto free;
	}

	ctrl->dir = kobject_create_and_add(KBUILD_MODNAME, &dev->kobj);
	if (!ctrl->dir)
		goto free;
	ctrl->dev = dev;
	mutex_init(&ctrl->lock);
	INIT_LIST_HEAD(&ctrl->disks);
	INIT_LIST_HEAD(&ctrl->queues);
	list_add(&ctrl->node, &controllers);
	return ctrl;

free:
	free_page((unsigned long)ctrl->page);
	kfree(ctrl);
	return ERR_PTR(err);
}

/*
 * Removing a file waits for its readers and writers, so the lock must be free.
 * With no disk left, they add no queue.
 */
static void destroy_ctrl(struct nb_ctrl *ctrl)
{
	struct nb_queue *queue, *next;

	list_for_each_entry_safe(queue, next, &ctrl->queues, node) {
		sysfs_remove_group(ctrl->dir, &queue->group);
		kfree(queue);
	}
	kobject_del(ctrl->dir);
	kobject_put(ctrl->dir);
	list_del(&ctrl->node);
	mutex_destroy(&ctrl->lock);
	free_page((unsigned long)ctrl->page);
	kfree(ctrl);
}

int nb_add_disk(struct device *dev, struct gendisk *disk)
{
	struct nb_disk *entry = kzalloc(sizeof(*entry), GFP_KERNEL);
	struct nb_ctrl *ctrl;
	int err;

	if (!entry)
		return -ENOMEM;
	ctrl = find_ctrl(dev) ?: create_ctrl(dev);
	if (IS_ERR_OR_NULL(ctrl)) {
		kfree(entry);
		return PTR_ERR_OR_ZERO(ctrl);
	}

	entry->disk = disk;
	mutex_lock(&ctrl->lock);
	list_add_tail(&entry->node, &ctrl->disks);
	err = add_new_queues(ctrl);
	mutex_unlock(&ctrl->lock);
	return err;
}

void nb_remove_disk(struct device *dev, struct gendisk *disk)
{
	struct nb_ctrl *ctrl = find_ctrl(dev);
	struct nb_disk *entry;

	if (!ctrl)
		return;

	cpus_read_lock();
	mutex_lock(&ctrl->lock);
	list_for_each_entry(entry, &ctrl->disks, node) {
		if (entry->disk != disk)
			continue;
		/* The files go with the last disk, and nobody could undo a move afterwards. */
		if (list_is_singular(&ctrl->disks))
			restore_queues(ctrl);
		list_del(&entry->node);
		kfree(entry);
		break;
	}
	mutex_unlock(&ctrl->lock);
	cpus_read_unlock();

	if (list_empty(&ctrl->disks))
		destroy_ctrl(ctrl);
}
