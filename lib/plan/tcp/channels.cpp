#include "plan/tcp/channels.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

namespace nvmebalance {
namespace {

using ChannelDemands = std::map<CpuId, ChannelDemand>;

bool fires_only_on(const Channel& channel, CpuId cpu) { return channel.at.contains(cpu) && channel.at.size() == 1; }

// The busiest CPU of each node, then of each L3, then all others.
std::vector<CpuId> by_precedence(const ChannelDemands& demands, const Distances& distances) {
  std::vector<CpuId> cpus;
  std::map<std::pair<Level, DomainId>, double> weights;
  for (const auto& [cpu, demand] : demands) {
    cpus.push_back(cpu);
    for (const Level level : {Level::Node, Level::Cache})
      weights[{level, distances.domain_of(level, cpu)}] += demand.weight;
  }
  std::ranges::stable_sort(cpus, std::greater{}, [&](CpuId cpu) { return demands.at(cpu).weight; });

  std::map<CpuId, std::pair<Level, double>> ranks;
  for (const CpuId cpu : cpus) {
    ranks[cpu] = {Level::Core, demands.at(cpu).weight};
    for (const Level level : {Level::Cache, Level::Node}) {
      if (const auto first = weights.extract({level, distances.domain_of(level, cpu)}))
        ranks[cpu] = {level, first.mapped()};
    }
  }
  std::ranges::stable_sort(cpus, std::greater{}, [&](CpuId cpu) { return ranks.at(cpu); });
  return cpus;
}

// The reasons to give a channel to a CPU, from the best. A driver's XPS map is cheaper to keep than a vector's mask.
using ChannelFit = bool (*)(const Channel& channel, CpuId cpu, const ChannelDemand& demand);
constexpr std::array<ChannelFit, 6> channel_fits{
    [](const Channel& it, CpuId cpu, const ChannelDemand& demand) {
      return fires_only_on(it, cpu) && demand.queues.contains(it.queue);
    },
    [](const Channel& it, CpuId cpu, const ChannelDemand&) { return it.senders.contains(cpu); },
    [](const Channel& it, CpuId cpu, const ChannelDemand&) { return fires_only_on(it, cpu); },
    [](const Channel& it, CpuId, const ChannelDemand& demand) { return demand.queues.contains(it.queue); },
    [](const Channel& it, CpuId, const ChannelDemand&) { return !it.is_held; },
    [](const Channel&, CpuId, const ChannelDemand&) { return true; },
};

void claim_first(std::span<Channel> channels, CpuId cpu, ChannelDemand& demand, const auto& fits) {
  const auto found =
      std::ranges::find_if(channels, [&](const Channel& channel) { return !channel.claim && fits(channel); });
  if (found == channels.end()) return;
  found->claim = cpu;
  demand.channel = &*found;
}

// Among equally near channels, flows stay where they are, or else go to the least loaded.
void share_nearest(CpuId cpu, ChannelDemand& demand, std::span<Channel> channels, const Distances& distances,
                   std::map<unsigned, double>& loads) {
  std::optional<std::tuple<double, bool, double>> least;
  for (Channel& channel : channels) {
    if (!channel.claim && (channel.is_movable || channel.at.size() != 1)) continue;
    const CpuId there = channel.claim ? *channel.claim : channel.at.front();
    const std::tuple cost{distances.between(cpu, there), !demand.queues.contains(channel.queue), loads[channel.queue]};
    if (!distances.share_node(cpu, there) || (least && *least <= cost)) continue;
    least = cost;
    demand.channel = &channel;
  }
  if (demand.channel != nullptr) loads[demand.channel->queue] += demand.weight;
}

}  // namespace

void match_channels(ChannelDemands& demands, std::span<Channel> channels, const Distances& distances) {
  const std::vector<CpuId> cpus = by_precedence(demands, distances);
  const auto movable = static_cast<std::size_t>(std::ranges::count_if(channels, &Channel::is_movable));
  std::vector<CpuId> chosen;
  for (const CpuId cpu : cpus) {
    ChannelDemand& demand = demands.at(cpu);
    claim_first(channels, cpu, demand, [&](const Channel& it) { return !it.is_movable && fires_only_on(it, cpu); });
    if (demand.channel == nullptr && chosen.size() < movable) chosen.push_back(cpu);
  }
  for (const ChannelFit fits : channel_fits) {
    for (const CpuId cpu : chosen) {
      ChannelDemand& demand = demands.at(cpu);
      if (demand.channel != nullptr) continue;
      claim_first(channels, cpu, demand, [&](const Channel& it) { return it.is_movable && fits(it, cpu, demand); });
    }
  }

  std::map<unsigned, double> loads;
  for (const auto& [cpu, demand] : demands) {
    if (demand.channel != nullptr) loads[demand.channel->queue] = demand.weight;
  }
  for (const CpuId cpu : cpus) {
    if (demands.at(cpu).channel == nullptr) share_nearest(cpu, demands.at(cpu), channels, distances, loads);
  }
}

}  // namespace nvmebalance
