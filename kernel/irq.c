// SPDX-License-Identifier: GPL-2.0
/*
 * Moves a PCIe queue's managed interrupt to another CPU of its own mask.
 *
 * irq_set_affinity() would store the one CPU as the mask. The kernel would then
 * shut the interrupt down when that CPU goes offline, and x86 would leak the
 * vectors reserved on the others. So the chip is called directly, under the
 * descriptor's lock, and the mask is never written.
 */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/msi.h>
#include <linux/pci.h>
#include <linux/sched/task.h>
#include <linux/smp.h>
#include <xen/xen.h>

#include "nvmebalance.h"

/* How long a write waits for the old vector to be freed. That takes a tick or two. */
#define CLEANUP_TIMEOUT_MS	100

/* Intel VMD numbers its PCI domains from here, beyond ACPI's segments. */
#define FIRST_VMD_DOMAIN	0x10000

/**
 * struct chip_stack - a hierarchy of interrupt chips that is known to work
 * @prefix: the start of the name of the device's own chip
 * @parents: the names of all the chips behind it
 * @deferred: the message in the device changes, which the kernel does only on
 *	the interrupt's present CPU, with the interrupt masked
 */
struct chip_stack {
	const char *prefix;
	const char *parents[2];
	bool deferred;
};

static const struct chip_stack known_stacks[] = {
#if defined(CONFIG_X86)
	{ "IR-PCI-MSI",		{ "INTEL-IR", "APIC" } },
	{ "IR-PCI-MSI",		{ "AMD-IR", "APIC" } },
	{ "PCI-MSI",		{ "APIC" }, .deferred = true },
#elif defined(CONFIG_ARM64)
	{ "ITS-MSI",		{ "ITS", "GICv3" } },
	{ "ITS-PCI-MSI",	{ "ITS", "GICv3" } },
#endif
};

/* A queue's interrupt. The pointers are valid only under the descriptor's lock. */
struct vector {
	struct irq_desc *desc;
	struct irqaction *action;
	unsigned int cpu;
	bool deferred;
	bool moving;
};

/* A request to the interrupt's present CPU, and its result. */
struct move {
	struct nb_queue *queue;
	unsigned int cpu;
	struct task_struct *threads[2];
	int err;
};

#ifdef CONFIG_X86
/* The start of struct apic_chip_data, in arch/x86/kernel/apic/vector.c. Only read. */
struct apic_chip_data_head {
	struct irq_cfg cfg;
	unsigned int vector;
	unsigned int prev_vector;
	unsigned int cpu;
	unsigned int prev_cpu;
	unsigned int irq;
};

/*
 * x86 frees the old vector some time after a move. For a managed interrupt it
 * does not test for that: a second move would leak the vector and corrupt the
 * list of those to free.
 */
static int check_last_move(struct vector *vector)
{
	struct irq_data *data = &vector->desc->irq_data;
	struct apic_chip_data_head *apic = (void *)irqd_cfg(data);

	if (!apic || apic->irq != data->irq || apic->cpu != vector->cpu ||
	    apic->vector != apic->cfg.vector)
		return -EPROTO;
	vector->moving = READ_ONCE(apic->prev_vector) || irqd_is_setaffinity_pending(data);
	return 0;
}
#else
/* The ITS has finished a move when its chip returns. */
static int check_last_move(struct vector *vector)
{
	vector->moving = false;
	return 0;
}
#endif

static bool is_stack(struct irq_data *data, const struct chip_stack *stack)
{
	unsigned int i;

	if (!data->chip->name || !strstarts(data->chip->name, stack->prefix))
		return false;
	for (i = 0; i < ARRAY_SIZE(stack->parents) && stack->parents[i]; i++) {
		data = data->parent_data;
		if (!data || !data->chip || !data->chip->name ||
		    strcmp(data->chip->name, stack->parents[i]))
			return false;
	}
	return !data->parent_data;
}

static int check_chip(struct vector *vector, struct pci_dev *pdev)
{
	struct irq_data *data = &vector->desc->irq_data;
	struct irq_chip *chip = data->chip;
	unsigned int i;

	/* Both can hide behind the usual chips. Hyper-V has a chip of its own. */
	if (xen_domain() || pci_domain_nr(pdev->bus) >= FIRST_VMD_DOMAIN)
		return -EOPNOTSUPP;
	if (!chip->irq_set_affinity)
		return -EOPNOTSUPP;

	for (i = 0; i < ARRAY_SIZE(known_stacks); i++) {
		if (!is_stack(data, &known_stacks[i]))
			continue;
		vector->deferred = known_stacks[i].deferred;
		/* Only MSI-X is sure to have a mask bit. */
		if (vector->deferred && !(pdev->msix_enabled && chip->irq_mask &&
					  chip->irq_unmask && chip->irq_retrigger))
			break;
		return 0;
	}
	return -EOPNOTSUPP;
}

static int check_vector(struct vector *vector, struct pci_dev *pdev)
{
	struct irq_data *data = &vector->desc->irq_data;
	struct msi_desc *msi = irq_data_get_msi_desc(data);
	int err;

	if (!irqd_affinity_is_managed(data))
		return -EMEDIUMTYPE;
	if (!msi || msi->dev != &pdev->dev)
		return -EPROTO;
	err = check_chip(vector, pdev);
	if (err)
		return err;

	/* It is shut down while all the CPUs of its mask are offline. */
	vector->cpu = cpumask_first(irq_data_get_effective_affinity_mask(data));
	if (!irqd_is_started(data) || !irqd_is_activated(data) || vector->cpu >= nr_cpu_ids)
		return -EAGAIN;
	return check_last_move(vector);
}

static int retarget(struct vector *vector, struct move *move)
{
	struct irq_data *data = &vector->desc->irq_data;
	struct irqaction *action = vector->action;
	bool mask = vector->deferred && !irqd_irq_masked(data);
	int ret;

	if (!cpumask_test_cpu(move->cpu, irq_data_get_affinity_mask(data)))
		return -EDOM;
	if (vector->moving || vector->cpu != smp_processor_id())
		return -EBUSY;

	if (mask)
		data->chip->irq_mask(data);
	ret = data->chip->irq_set_affinity(data, cpumask_of(move->cpu), false);
	if (mask)
		data->chip->irq_unmask(data);
	if (ret < 0 || !cpumask_equal(irq_data_get_effective_affinity_mask(data),
				      cpumask_of(move->cpu)))
		return -EIO;

	/*
	 * A deferred move ends with the first interrupt on the new CPU, which
	 * an idle queue would never send. The handler just finds nothing to do.
	 */
	if (vector->deferred)
		data->chip->irq_retrigger(data);

	if (action->thread)
		move->threads[0] = get_task_struct(action->thread);
	if (action->secondary && action->secondary->thread)
		move->threads[1] = get_task_struct(action->secondary->thread);
	return 0;
}

/*
 * Fills in @vector from @irq, and carries out @move unless that is NULL.
 * Returns -ESRCH if @irq is not the queue's.
 *
 * RCU keeps the descriptor. The driver needs the descriptor's lock to remove
 * its handler, and frees the chips' data only after that.
 */
static int visit_irq(struct nb_queue *queue, unsigned int irq, struct vector *vector,
		     struct move *move)
{
	struct device *dev = queue->ctrl->dev;
	struct irqaction *action;
	struct irq_data *data;
	unsigned long flags;
	int err = -ESRCH;
	char name[32];

	rcu_read_lock();
	data = irq_get_irq_data(irq);
	if (!data)
		goto out;
	snprintf(name, sizeof(name), "%sq%u", dev_name(dev), queue->qid);
	vector->desc = irq_data_to_desc(data);

	raw_spin_lock_irqsave(&vector->desc->lock, flags);
	for (action = vector->desc->action; action; action = action->next) {
		if (!action->name || strcmp(action->name, name))
			continue;
		queue->irq = irq;
		vector->action = action;
		err = check_vector(vector, to_pci_dev(dev->parent));
		if (!err && move)
			err = retarget(vector, move);
		break;
	}
	raw_spin_unlock_irqrestore(&vector->desc->lock, flags);
out:
	rcu_read_unlock();
	return err;
}

/* By the handler's name, as pci_irq_vector() races with a reset on older kernels. */
static int find_vector(struct nb_queue *queue, struct vector *vector)
{
	unsigned int irq;
	int err;

	if (queue->polled)
		return -ENODATA;

	err = visit_irq(queue, queue->irq, vector, NULL);
	if (err == -ESRCH)
		err = visit_irq(queue, queue->ctrl->last_irq + 1, vector, NULL);
	for_each_irq_nr(irq) {
		if (err != -ESRCH)
			break;
		err = visit_irq(queue, irq, vector, NULL);
		cond_resched();
	}
	if (err == -ESRCH)
		return -EAGAIN;
	queue->ctrl->last_irq = queue->irq;
	return err;
}

static int nb_irq_read_cpu(struct nb_queue *queue)
{
	struct vector vector;

	return find_vector(queue, &vector) ?: vector.cpu;
}

static void move_from_this_cpu(void *info)
{
	struct move *move = info;
	struct vector vector;

	move->err = visit_irq(move->queue, move->queue->irq, &vector, move);
}

static int nb_irq_write_cpu(struct nb_queue *queue, unsigned int cpu)
{
	struct move move = { .queue = queue, .cpu = cpu };
	struct vector vector;
	unsigned long deadline;
	unsigned int i;
	int err;

	err = find_vector(queue, &vector);
	if (err)
		return err;
	if (smp_call_function_single(vector.cpu, move_from_this_cpu, &move, true))
		return -EAGAIN;
	if (move.err)
		return move.err == -ESRCH ? -EAGAIN : move.err;

	/* A threaded handler follows its interrupt, as after any other move. */
	for (i = 0; i < ARRAY_SIZE(move.threads); i++) {
		if (!move.threads[i])
			continue;
		set_cpus_allowed_ptr(move.threads[i], cpumask_of(cpu));
		put_task_struct(move.threads[i]);
	}

	/* CPU hotplug moves managed interrupts too, so it is held off until this move has ended. */
	deadline = jiffies + msecs_to_jiffies(CLEANUP_TIMEOUT_MS);
	while (!visit_irq(queue, queue->irq, &vector, NULL) && vector.moving &&
	       time_before(jiffies, deadline))
		usleep_range(500, 1000);
	return 0;
}

const struct nb_ops nb_irq_ops = {
	.file		= "irq_cpu",
	.read_cpu	= nb_irq_read_cpu,
	.write_cpu	= nb_irq_write_cpu,
};
