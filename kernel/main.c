// SPDX-License-Identifier: GPL-2.0
/*
 * Lets user space choose the CPU of an NVMe queue's managed interrupt or
 * nvme_tcp worker. This file follows NVMe disks as they come and go.
 *
 * The NVMe drivers announce nothing to other modules. The block class does,
 * for hidden multipath disks too, and a disk keeps its controller's memory
 * alive. So the module needs no symbol of theirs and never pins them.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "nvmebalance.h"

#ifdef HAVE_CLASS_INTERFACE_ARG
#define CLASS_CALLBACK(name) name(struct device *dev, struct class_interface *interface)
#else
#define CLASS_CALLBACK(name) name(struct device *dev)
#endif

/* The parent of a partition is its disk, and that of a multipath head is the subsystem. */
static bool is_nvme_disk(struct device *dev)
{
	return dev->parent && dev->parent->class && !strcmp(dev->parent->class->name, "nvme") &&
	       queue_is_mq(dev_to_disk(dev)->queue);
}

static int CLASS_CALLBACK(block_device_added)
{
	int err = is_nvme_disk(dev) ? nb_add_disk(dev->parent, dev_to_disk(dev)) : 0;

	if (err)
		pr_warn("%s: cannot add its queues: error %d\n", dev_name(dev), err);
	return err;
}

static void CLASS_CALLBACK(block_device_removed)
{
	if (is_nvme_disk(dev))
		nb_remove_disk(dev->parent, dev_to_disk(dev));
}

static struct class_interface block_interface = {
	.add_dev	= block_device_added,
	.remove_dev	= block_device_removed,
};

static int __init nb_init(void)
{
	struct gendisk *disk;

	/* The block class is not exported, but any disk names it, even one that is never added. */
#if defined(HAVE_ALLOC_DISK_LIMITS)
	disk = blk_alloc_disk(NULL, NUMA_NO_NODE);
#elif defined(blk_alloc_disk)
	disk = blk_alloc_disk(NUMA_NO_NODE);
#else
	disk = alloc_disk(1);
#endif
	if (IS_ERR_OR_NULL(disk))
		return -ENOMEM;
	block_interface.class = disk_to_dev(disk)->class;
#ifdef HAVE_BLK_CLEANUP_DISK
	blk_cleanup_disk(disk);
#else
	put_disk(disk);
#endif

	return class_interface_register(&block_interface);
}

static void __exit nb_exit(void)
{
	/* This reports every disk as removed, which puts each moved queue back. */
	class_interface_unregister(&block_interface);
}

module_init(nb_init);
module_exit(nb_exit);

MODULE_DESCRIPTION("Choose the CPU of an NVMe queue's managed interrupt or TCP worker");
MODULE_AUTHOR("The nvmebalance authors");
MODULE_LICENSE("GPL");
