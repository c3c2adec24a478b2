// Finds a packet's TCP connection in its headers.
#pragma once

#include "kernel_types.bpf.h"
#include "tally.bpf.h"

// Returns false unless `header` starts an IPv4 or IPv6 packet of TCP. IPv6 extension headers are not followed.
static __always_inline bool read_flow(const unsigned char* header, struct flow_key* flow) {
  enum { TCP = 6, IPV4_PROTOCOL_BYTE = 9, IPV6_PROTOCOL_BYTE = 6, IPV6_LENGTH = 40 };
  union {
    __u8 bytes[IPV6_LENGTH];
    __u32 words[IPV6_LENGTH / 4];
  } ip;
  if (bpf_probe_read_kernel(&ip, sizeof ip, header) != 0) return false;
  const __u8 version = ip.bytes[0] >> 4;
  __u32 length = IPV6_LENGTH;
  if (version == 4 && ip.bytes[IPV4_PROTOCOL_BYTE] == TCP) {
    length = (ip.bytes[0] & 0xf) * 4U;
    flow->source = ip.words[3];
    flow->destination = ip.words[4];
  } else if (version == 6 && ip.bytes[IPV6_PROTOCOL_BYTE] == TCP) {
    flow->source = ip.words[2] ^ ip.words[3] ^ ip.words[4] ^ ip.words[5];
    flow->destination = ip.words[6] ^ ip.words[7] ^ ip.words[8] ^ ip.words[9];
  } else {
    return false;
  }
  return bpf_probe_read_kernel(&flow->source_port, 2 * sizeof(__u16), header + length) == 0;
}

// The same for a packet that a driver hands in. `payload` is what follows its Ethernet header.
static __always_inline bool read_arriving_flow(const struct sk_buff* packet, const unsigned char* payload,
                                               struct flow_key* flow) {
  enum { VLAN_PROTOCOL = 0x8100, VLAN_TAG_LENGTH = 4 };
  if (packet->protocol == bpf_htons(VLAN_PROTOCOL)) payload += VLAN_TAG_LENGTH;  // the NIC has not stripped it
  return read_flow(payload, flow);
}
