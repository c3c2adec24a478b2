#pragma once

#include "examples/fake_host.hpp"
#include "model/activity.hpp"

// Models of machines that were reported to the Linux NVMe list. Their activity is made up to match the reports.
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
// It runs Linux 5.10, whose workqueue is always bound, and we have added our kernel module.
[[nodiscard]] ExampleHost arm_server();

// An ordinary server without our module. Two drives have four managed vectors each, which fire on the same four CPUs
// and saturate them. All 16 CPUs submit.
[[nodiscard]] ExampleHost two_drives();

}  // namespace nvmebalance
