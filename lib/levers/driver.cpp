#include "levers/driver.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "base/text.hpp"
#include "levers/ethtool.hpp"
#include "levers/file.hpp"
#include "levers/irq.hpp"
#include "levers/irqbalance.hpp"
#include "levers/module.hpp"
#include "levers/thread.hpp"
#include "levers/unit.hpp"

namespace nvmebalance {

const Driver& driver_of(SettingKind kind) {
  static const FileDriver file;
  static const UnitDriver unit;
  static const IrqDriver irq;
  static const ThreadDriver thread;
  static const IrqbalanceDriver irqbalance;
  static const ModuleDriver module_file;
  static const EthtoolDriver ethtool;
  switch (kind_of(kind).lever) {
    case Lever::Unit: return unit;
    case Lever::Irq: return irq;
    case Lever::Thread: return thread;
    case Lever::Irqbalance: return irqbalance;
    case Lever::Module: return module_file;
    case Lever::Ethtool: return ethtool;
    case Lever::File: break;
  }
  return file;
}

Attempt<void> compare(const std::string& name, const std::string& present, const WriteRequest& request) {
  if (present == request.from) return {};
  return write_error(Outcome::Status::Stale,
                     {name, fmt::format("it is now {}, not {}", quote(present), quote(request.from))});
}

int write_first_accepted(const WriteRequest& request, const std::function<int(const std::string&)>& write) {
  int error = 0;
  for (const std::string& value : request.values) {
    error = write(value);
    if (error != EINVAL && error != ERANGE && error != EOVERFLOW) break;
  }
  return error;
}

}  // namespace nvmebalance
