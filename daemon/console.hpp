#pragma once

#include <span>
#include <string_view>

#include "base/error.hpp"
#include "options.hpp"

// What a one-shot command says: its result on stdout, all else on stderr.
namespace nvmebalance::console {

// Failed if the text did not get out whole.
[[nodiscard]] ExitStatus print(std::string_view text);

void note(std::string_view text);
void warn(std::span<const Error> warnings);

// Each prints the error, and returns the status to exit with.
[[nodiscard]] ExitStatus fail(const Error& error);
[[nodiscard]] ExitStatus refuse(const Error& error);  // bad usage, policy or --root

}  // namespace nvmebalance::console
