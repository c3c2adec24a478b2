#include "remedy/text.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/text.hpp"
#include "report/page.hpp"
#include "report/phrases.hpp"

namespace nvmebalance::remedy {
namespace {

struct Wording {
  std::string action, cost;
};

Wording wording_of(const SetParameter& step) {
  if (!step.value) {
    return {"Clear nvme_tcp's parameter wq_unbound",
            "A controller that connected while it was set is bound again only when it next connects."};
  }
  return {"Set nvme_tcp's parameter wq_unbound",
          "Every NVMe-TCP controller that connects from now on sends each command through its worker, which adds a "
          "little latency at low queue depth."};
}

Wording wording_of(const ResetController& step) {
  std::string action = fmt::format("Reset {}, and wait until it is live", step.name);
  if (!step.sole_disk)
    return {std::move(action), "The other paths carry the I/O meanwhile. Passthrough commands in flight can fail."};
  return {
      std::move(action),
      fmt::format("WARNING: this is the last path of {}. Its I/O stalls during the reset. If the target refuses the "
                  "reconnect, the kernel deletes the disk, and all that uses it gets I/O errors. Passthrough and "
                  "fail-fast commands in flight can fail.",
                  *step.sole_disk)};
}

Wording wording_of(const SetIopolicy& step) {
  return {fmt::format("Change the iopolicy of {} from {} to {}", step.subsystem, step.from, step.to),
          "It interrupts no I/O."};
}

constexpr std::string_view initramfs_caveat = "If the initramfs connects NVMe-TCP devices, rebuild it.";

Wording wording_of(const WriteBootFile& step) {
  return {"Write " + step.path, fmt::format("It acts from the next boot. {}", initramfs_caveat)};
}

Wording wording_of(const RemoveBootFile& step) {
  return {"Remove " + step.path, fmt::format("That shows at the next boot. {}", initramfs_caveat)};
}

Wording words_for(const Step& step) {
  return std::visit([](const auto& one) { return wording_of(one); }, step);
}

std::string present_value(const Root& root, const std::string& path) { return root.trimmed_text(path, "gone"); }

std::string state_of(const Root& root, const RemedyRecord& /*record*/, const SetParameter& /*step*/) {
  return "wq_unbound is " + present_value(root, parameter_path);
}

std::string state_of(const Root& root, const RemedyRecord& record, const ResetController& step) {
  const std::string state = present_value(root, fmt::format("/sys/class/nvme/{}/state", step.name));
  const auto entry = record.resets.find(step.name);
  std::string_view progress;
  if (state == "live" && step.parameter) {
    const bool is_listed = entry != record.resets.end();
    const bool is_done = *step.parameter ? is_listed && entry->second.stage == RemedyRecord::Stage::Done : !is_listed;
    progress = is_done ? ", and has been reset" : ", and is still to be reset";
  }
  return fmt::format("{} is {}{}", step.name, state, progress);
}

std::string state_of(const Root& root, const RemedyRecord& /*record*/, const SetIopolicy& step) {
  return fmt::format("the iopolicy of {} is {}", step.subsystem,
                     present_value(root, fmt::format("/sys/class/nvme-subsystem/{}/iopolicy", step.subsystem)));
}

std::string state_of(const Root& root, const RemedyRecord& /*record*/, const auto& file_step) {
  return file_step.path + (root.exists(file_step.path) ? " exists" : " does not exist");
}

}  // namespace

std::string describe(const Step& step) { return printable(words_for(step).action); }

std::string to_listing(const Steps& steps) {
  report::Page page;
  if (!steps.steps.empty())
    page.paragraph(fmt::format("The remedy takes {}:", report::counted(steps.steps.size(), "step")));
  std::string last_cost;
  for (std::size_t index = 0; index < steps.steps.size(); ++index) {
    const Wording words = words_for(steps.steps[index]);
    page.item(fmt::format("{}. {}.", index + 1, words.action));
    if (std::exchange(last_cost, words.cost) != words.cost) page.paragraph(words.cost, 5);
  }
  for (const std::string& note : steps.notes) page.paragraph("Note: " + note);
  for (const std::string& refusal : steps.refusals) page.paragraph("Refused: " + refusal);
  return page.text();
}

std::string describe_host(const Root& root, const Steps& steps) {
  const RemedyRecord record = read_remedy_record(root).value_or(RemedyRecord{});
  report::Page page;
  page.paragraph("The host is now in this state:");
  for (const Step& step : steps.steps) {
    page.item(std::visit([&](const auto& one) { return state_of(root, record, one); }, step));
  }
  return page.text();
}

}  // namespace nvmebalance::remedy
