#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

namespace nvmebalance {

template <auto release>
struct ReleaseWith {
  void operator()(auto* handle) const noexcept { static_cast<void>(release(handle)); }
};

// Owns a pointer from a C library: Handle<DIR, closedir>.
template <typename T, auto release>
using Handle = std::unique_ptr<T, ReleaseWith<release>>;

class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int fd) : fd_{fd} {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_{other.release()} {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  explicit operator bool() const { return fd_ >= 0; }
  [[nodiscard]] int get() const { return fd_; }
  [[nodiscard]] int release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

}  // namespace nvmebalance
