// SPDX-License-Identifier: GPL-2.0
// Test guests only. No emulated NIC takes ntuple rules for TCP, so this makes two that do. Each has eight queues with
// an interrupt each, an RSS table, and a wire to an interface for the target.
//
//   host4 - target4   The caller picks a rule's location. The interrupts' names tell their queues.
//   host5 - target5   The driver picks. Only netdev netlink tells the interrupts' queues. Packets arrive in pages.
#include <linux/delay.h>
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/interrupt.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/irq.h>
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/tcp.h>
#include <linux/version.h>

#define QUEUES 8
#define SLOTS 128
#define RULES 8

static unsigned int insertions, delay_ms;
module_param(insertions, uint, 0444);
MODULE_PARM_DESC(insertions, "How many insertions of a rule have begun");
module_param(delay_ms, uint, 0644);
MODULE_PARM_DESC(delay_ms, "How long each takes");

struct queue {
	struct napi_struct napi;
	struct sk_buff_head packets;
	call_single_data_t call;
	unsigned long raised;
	unsigned int irq, cpu;
	char name[24];
};

struct nic {
	struct net_device *host, *target;
	struct platform_device *device;
	bool picks_location;
	spinlock_t lock; // for the rules
	struct ethtool_rx_flow_spec rules[RULES]; // a flow type of 0 marks a free location
	u32 table[SLOTS];
	struct queue queues[QUEUES];
};

static struct nic nics[2];

static struct nic *nic_of(const struct net_device *dev)
{
	return *(struct nic **)netdev_priv(dev);
}

// Describes a packet as a rule would. Returns the flow type, or 0 if it is not TCP.
static u32 dissect(const struct sk_buff *skb, union ethtool_flow_union *flow)
{
	const struct ethhdr *eth = (const void *)skb->data;
	const struct ipv6hdr *ip6 = (const void *)(eth + 1);
	const struct iphdr *ip = (const void *)(eth + 1);
	const struct tcphdr *tcp;

	memset(flow, 0, sizeof(*flow));
	if (eth->h_proto == htons(ETH_P_IP) && ip->protocol == IPPROTO_TCP) {
		tcp = (const void *)ip + ip->ihl * 4;
		flow->tcp_ip4_spec.ip4src = ip->saddr;
		flow->tcp_ip4_spec.ip4dst = ip->daddr;
		flow->tcp_ip4_spec.psrc = tcp->source;
		flow->tcp_ip4_spec.pdst = tcp->dest;
		return TCP_V4_FLOW;
	}
	if (eth->h_proto == htons(ETH_P_IPV6) && ip6->nexthdr == IPPROTO_TCP) {
		tcp = (const void *)(ip6 + 1);
		memcpy(flow->tcp_ip6_spec.ip6src, &ip6->saddr, sizeof(ip6->saddr));
		memcpy(flow->tcp_ip6_spec.ip6dst, &ip6->daddr, sizeof(ip6->daddr));
		flow->tcp_ip6_spec.psrc = tcp->source;
		flow->tcp_ip6_spec.pdst = tcp->dest;
		return TCP_V6_FLOW;
	}
	return 0;
}

static bool matches(const struct ethtool_rx_flow_spec *rule, u32 type, const union ethtool_flow_union *flow)
{
	size_t i;

	for (i = 0; i < sizeof(flow->hdata); i++)
		if ((flow->hdata[i] ^ rule->h_u.hdata[i]) & rule->m_u.hdata[i])
			return false;
	return type && rule->flow_type == type;
}

static unsigned int choose_queue(struct nic *nic, u32 type, const union ethtool_flow_union *flow, u32 hash)
{
	unsigned int queue = nic->table[hash % SLOTS];
	int location;

	spin_lock(&nic->lock);
	for (location = RULES - 1; location >= 0; location--)
		if (matches(&nic->rules[location], type, flow))
			queue = nic->rules[location].ring_cookie;
	spin_unlock(&nic->lock);
	return queue;
}

static netdev_tx_t send_to_host(struct sk_buff *skb, struct net_device *dev)
{
	struct nic *nic = nic_of(dev);
	union ethtool_flow_union flow;
	u32 type = dissect(skb, &flow);
	u32 hash = jhash(&flow, sizeof(flow), 0);
	unsigned int index = choose_queue(nic, type, &flow, hash);
	struct queue *queue = &nic->queues[index];

	if (__dev_forward_skb(nic->host, skb))
		return NETDEV_TX_OK;
	skb_orphan(skb);
	skb_set_hash(skb, hash, PKT_HASH_TYPE_L4);
	skb_record_rx_queue(skb, index);
	dev_sw_netstats_rx_add(nic->host, skb->len + ETH_HLEN);
	skb_queue_tail(&queue->packets, skb);
	if (!test_and_set_bit(0, &queue->raised))
		smp_call_function_single_async(READ_ONCE(queue->cpu), &queue->call);
	return NETDEV_TX_OK;
}

static netdev_tx_t send_to_target(struct sk_buff *skb, struct net_device *dev)
{
	dev_sw_netstats_tx_add(dev, 1, skb->len);
	skb_orphan(skb);
	dev_forward_skb(nic_of(dev)->target, skb);
	return NETDEV_TX_OK;
}

static void raise_interrupt(void *data)
{
	struct queue *queue = data;

	clear_bit(0, &queue->raised);
	generic_handle_irq(queue->irq);
}

static irqreturn_t handle_interrupt(int irq, void *napi)
{
	napi_schedule(napi);
	return IRQ_HANDLED;
}

static int set_affinity(struct irq_data *data, const struct cpumask *mask, bool force)
{
	struct queue *queue = irq_data_get_irq_chip_data(data);

	if (!cpumask_intersects(mask, cpu_online_mask))
		return -EINVAL;
	if (!cpumask_test_cpu(queue->cpu, mask))
		WRITE_ONCE(queue->cpu, cpumask_first_and(mask, cpu_online_mask));
	irq_data_update_effective_affinity(data, cpumask_of(queue->cpu));
	return IRQ_SET_MASK_OK;
}

static struct irq_chip chip = { .name = "rulenic", .irq_set_affinity = set_affinity };

static void receive_in_page(struct napi_struct *napi, struct sk_buff *skb)
{
	struct sk_buff *paged = napi_get_frags(napi);
	struct page *page = paged ? dev_alloc_page() : NULL;

	if (page) {
		skb_push(skb, ETH_HLEN);
		skb_copy_bits(skb, 0, page_address(page), skb->len);
		skb_add_rx_frag(paged, 0, page, 0, skb->len, PAGE_SIZE);
		skb_copy_hash(paged, skb);
		skb_copy_queue_mapping(paged, skb);
		napi_gro_frags(napi);
	}
	consume_skb(skb);
}

static int poll_queue(struct napi_struct *napi, int budget)
{
	struct queue *queue = container_of(napi, struct queue, napi);
	struct sk_buff *skb;
	int done;

	for (done = 0; done < budget && (skb = skb_dequeue(&queue->packets)); done++) {
		if (nic_of(napi->dev)->picks_location)
			receive_in_page(napi, skb);
		else
			napi_gro_receive(napi, skb);
	}
	if (done < budget)
		napi_complete_done(napi, done);
	return done;
}

static int open_host(struct net_device *dev)
{
	struct nic *nic = nic_of(dev);
	int i;

	for (i = 0; i < QUEUES; i++) {
		napi_enable(&nic->queues[i].napi);
		if (!nic->picks_location)
			continue;
		netif_queue_set_napi(dev, i, NETDEV_QUEUE_TYPE_RX, &nic->queues[i].napi);
		netif_queue_set_napi(dev, i, NETDEV_QUEUE_TYPE_TX, &nic->queues[i].napi);
	}
	return 0;
}

static int stop_host(struct net_device *dev)
{
	int i;

	for (i = 0; i < QUEUES; i++)
		napi_disable(&nic_of(dev)->queues[i].napi);
	return 0;
}

static u32 count_queues(struct net_device *dev)
{
	return QUEUES;
}

static int get_rxnfc(struct net_device *dev, struct ethtool_rxnfc *request, u32 *locations)
{
	struct nic *nic = nic_of(dev);
	unsigned int location, count = 0;

	switch (request->cmd) {
	case ETHTOOL_GRXRINGS:
		request->data = count_queues(dev);
		return 0;
	case ETHTOOL_GRXCLSRULE:
		location = request->fs.location;
		if (location >= RULES || !nic->rules[location].flow_type)
			return -ENOENT;
		request->fs = nic->rules[location];
		return 0;
	case ETHTOOL_GRXCLSRLCNT:
	case ETHTOOL_GRXCLSRLALL:
		for (location = 0; location < RULES; location++) {
			if (!nic->rules[location].flow_type)
				continue;
			if (request->cmd == ETHTOOL_GRXCLSRLALL) {
				if (count == request->rule_cnt)
					return -EMSGSIZE;
				locations[count] = location;
			}
			count++;
		}
		request->rule_cnt = count;
		/* As on bnxt, the list of a NIC that picks locations comes with the number in use. */
		request->data = request->cmd == ETHTOOL_GRXCLSRLALL && nic->picks_location ? count : RULES;
		if (request->cmd == ETHTOOL_GRXCLSRLCNT && nic->picks_location)
			request->data |= RX_CLS_LOC_SPECIAL;
		return 0;
	}
	return -EOPNOTSUPP;
}

// As on real NICs, a rule replaces any other at its location.
static int insert_rule(struct nic *nic, struct ethtool_rx_flow_spec *rule)
{
	insertions++;
	msleep(delay_ms);
	if (!(nic->host->features & NETIF_F_NTUPLE))
		return -EOPNOTSUPP;
	if ((rule->flow_type != TCP_V4_FLOW && rule->flow_type != TCP_V6_FLOW) || rule->ring_cookie >= QUEUES)
		return -EINVAL;
	if (nic->picks_location) {
		if (rule->location != RX_CLS_LOC_ANY)
			return -EINVAL;
		for (rule->location = 0; rule->location < RULES; rule->location++)
			if (!nic->rules[rule->location].flow_type)
				break;
	}
	if (rule->location >= RULES)
		return nic->picks_location ? -ENOSPC : -EINVAL;
	spin_lock_bh(&nic->lock);
	nic->rules[rule->location] = *rule;
	spin_unlock_bh(&nic->lock);
	return 0;
}

static int set_rxnfc(struct net_device *dev, struct ethtool_rxnfc *request)
{
	struct nic *nic = nic_of(dev);

	if (request->cmd == ETHTOOL_SRXCLSRLINS)
		return insert_rule(nic, &request->fs);
	if (request->cmd != ETHTOOL_SRXCLSRLDEL)
		return -EOPNOTSUPP;
	if (request->fs.location >= RULES || !nic->rules[request->fs.location].flow_type)
		return -ENOENT;
	WRITE_ONCE(nic->rules[request->fs.location].flow_type, 0);
	return 0;
}

static u32 count_slots(struct net_device *dev)
{
	return SLOTS;
}

static int get_rxfh(struct net_device *dev, struct ethtool_rxfh_param *rss)
{
	if (rss->indir)
		memcpy(rss->indir, nic_of(dev)->table, sizeof(nic_of(dev)->table));
	return 0;
}

static int set_rxfh(struct net_device *dev, struct ethtool_rxfh_param *rss, struct netlink_ext_ack *extack)
{
	if (rss->indir)
		memcpy(nic_of(dev)->table, rss->indir, sizeof(nic_of(dev)->table));
	return 0;
}

static const struct ethtool_ops host_ethtool_ops = {
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 18, 0)
	.get_rx_ring_count = count_queues,
#endif
	.get_rxnfc = get_rxnfc,
	.set_rxnfc = set_rxnfc,
	.get_rxfh_indir_size = count_slots,
	.get_rxfh = get_rxfh,
	.set_rxfh = set_rxfh,
};

static const struct net_device_ops host_ops = {
	.ndo_open = open_host,
	.ndo_stop = stop_host,
	.ndo_start_xmit = send_to_target,
	.ndo_get_stats64 = dev_get_tstats64,
};

static const struct net_device_ops target_ops = { .ndo_start_xmit = send_to_host };

static struct net_device *make_interface(struct nic *nic, const char *role, int wire, int queues)
{
	struct net_device *dev = alloc_etherdev_mq(sizeof(nic), queues);

	if (!dev)
		return NULL;
	*(struct nic **)netdev_priv(dev) = nic;
	snprintf(dev->name, sizeof(dev->name), "%s%d", role, wire);
	eth_hw_addr_random(dev);
	dev->priv_flags |= IFF_NO_QUEUE;
	return dev;
}

static int add_queue(struct nic *nic, int index)
{
	struct queue *queue = &nic->queues[index];
	int irq = irq_alloc_desc(NUMA_NO_NODE);

	if (irq < 0)
		return irq;
	queue->irq = irq;
	skb_queue_head_init(&queue->packets);
	INIT_CSD(&queue->call, raise_interrupt, queue);
	netif_napi_add(nic->host, &queue->napi, poll_queue);
	if (nic->picks_location) {
		// A name that misleads, so that only a reader of netlink gets it right.
		snprintf(queue->name, sizeof(queue->name), "%s-TxRx-%d", nic->host->name, QUEUES - 1 - index);
		netif_napi_set_irq(&queue->napi, irq);
	} else {
		snprintf(queue->name, sizeof(queue->name), "%s-TxRx-%d", nic->host->name, index);
	}
	irq_set_chip_and_handler(irq, &chip, handle_simple_irq);
	irq_set_chip_data(irq, queue);
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 14, 0)
	irq_set_status_flags(irq, IRQ_MOVE_PCNTXT);
#endif
	return request_irq(irq, handle_interrupt, 0, queue->name, &queue->napi);
}

static int add_nic(struct nic *nic, int wire)
{
	int i, error = 0;

	spin_lock_init(&nic->lock);
	nic->device = platform_device_register_simple("rulenic", wire, NULL, 0);
	nic->host = make_interface(nic, "host", wire, QUEUES);
	nic->target = make_interface(nic, "target", wire, 1);
	if (IS_ERR(nic->device) || !nic->host || !nic->target)
		return -ENOMEM;
	SET_NETDEV_DEV(nic->host, &nic->device->dev);
	nic->host->netdev_ops = &host_ops;
	nic->host->ethtool_ops = &host_ethtool_ops;
	nic->host->features = NETIF_F_NTUPLE | NETIF_F_RXHASH;
	nic->host->hw_features = NETIF_F_NTUPLE;
	nic->host->pcpu_stat_type = NETDEV_PCPU_STAT_TSTATS;
	nic->target->netdev_ops = &target_ops;
	for (i = 0; i < SLOTS; i++)
		nic->table[i] = ethtool_rxfh_indir_default(i, QUEUES);
	for (i = 0; i < QUEUES && !error; i++)
		error = add_queue(nic, i);
	return error ?: register_netdev(nic->host) ?: register_netdev(nic->target);
}

// It lasts as long as its guest: it cannot be unloaded, and half a NIC is a reason to stop.
static int __init start(void)
{
	nics[1].picks_location = true;
	if (add_nic(&nics[0], 4) || add_nic(&nics[1], 5))
		panic("rulenic: cannot make the NICs");
	return 0;
}

module_init(start);
MODULE_DESCRIPTION("NICs that take ntuple rules, for tests");
MODULE_LICENSE("GPL");
