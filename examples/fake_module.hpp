#pragma once

#include "examples/fake_host.hpp"

namespace nvmebalance {

// The same host once our kernel module is loaded. It finds each vector managed, unless the admin queue shares it.
[[nodiscard]] FakeHost with_module_loaded(FakeHost host);

}  // namespace nvmebalance
