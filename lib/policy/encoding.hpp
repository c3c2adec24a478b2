#pragma once

#include <string>
#include <string_view>

namespace nvmebalance::yaml {

// UTF-8 with no byte order mark and LF line ends, from any encoding and line end that YAML allows. Throws Fault.
[[nodiscard]] std::string plain_text(std::string_view bytes);

}  // namespace nvmebalance::yaml
