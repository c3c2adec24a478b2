#pragma once

#include "examples/fake_host.hpp"
#include "model/activity.hpp"

// Models of two machines that were reported to the Linux NVMe list. Their activity is made up to match the reports.
namespace nvmebalance {

struct ExampleHost {
  FakeHost host;
  Activity activity;
};

// A Xen guest with two nodes and eight drives whose node it cannot see.
// The load runs on node 1, and every vector sits on node 0.
[[nodiscard]] ExampleHost cloud_host();

// Four nodes, and one NVMe-TCP queue through a NIC on node 2.
// The load runs there too, on CPUs 69-70, but the worker and the receive path run on CPU 0.
[[nodiscard]] ExampleHost arm_server();

}  // namespace nvmebalance
