#pragma once

#include <dlfcn.h>

#include <optional>

#include "base/error.hpp"

namespace nvmebalance {

// The portable build may count on no such library, so it links them statically.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a name
#ifdef NVMEBALANCE_PORTABLE
constexpr bool is_linked_in = true;
#define NVMEBALANCE_IMPORT(function) decltype(&::function) function = &::function
#else
constexpr bool is_linked_in = false;
#define NVMEBALANCE_IMPORT(function) \
  decltype(&::function) function = reinterpret_cast<decltype(&::function)>(address_of(#function))
#endif
// NOLINTEND(bugprone-macro-parentheses)

// Loads a library on demand. Linking one that most runs never need would cost each run megabytes and milliseconds.
// Derive from this, with a NVMEBALANCE_IMPORT for each function. The library is never unloaded.
class SharedLibrary {
 public:
  // Set if the library or one of its functions is missing. Then none may be called.
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

 protected:
  explicit SharedLibrary(const char* name) {
    if constexpr (!is_linked_in) handle_ = note_failure(::dlopen(name, RTLD_NOW));
  }

  [[nodiscard]] void* address_of(const char* function) {
    return error_ ? nullptr : note_failure(::dlsym(handle_, function));
  }

 private:
  void* note_failure(void* found) {
    if (found == nullptr) error_ = {.cause = ::dlerror()};
    return found;
  }

  void* handle_ = nullptr;
  std::optional<Error> error_;
};

}  // namespace nvmebalance
