#include "agent/symbols/module_names.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "agent/symbols/elf_module.h"
#include "agent/util/text.h"

namespace leasewatch {
namespace {

constexpr size_t kMostUnusedModules = 32;
constexpr uint32_t kMostInlined = 24;

// What the job writes. One with a depth of 0 replaces all that came before it for that offset.
struct Answer {
  using Name = std::array<char, 200>;
  uint32_t offset;
  uint32_t depth;
  uint32_t line;
  Name function;
  Name file;
};

std::string text_of(const Answer::Name& name) { return printable({name.data(), strnlen(name.data(), name.size())}); }

void write_answers(const ElfModule& module, const std::vector<uint32_t>& offsets, int output) {
  for (const uint32_t offset : offsets) {
    const std::vector<Location> locations = module.locate(offset);
    for (uint32_t depth = 0; depth < std::min<size_t>(locations.size(), kMostInlined); ++depth) {
      Answer answer{.offset = offset, .depth = depth, .line = locations[depth].line, .function = {}, .file = {}};
      locations[depth].function.copy(answer.function.data(), answer.function.size());
      locations[depth].file.copy(answer.file.data(), answer.file.size());
      write_all(output, {reinterpret_cast<const char*>(&answer), sizeof answer});
    }
  }
}

// Symbols come first, so that they stand if reading the lines ends the job.
void answer(const ModuleFiles& files, const std::vector<uint32_t>& offsets, int output) {
  for (const Fd* file : {&files.module, &files.detached}) {
    ElfModule module(*file);
    if (!*file || module.build_id() != files.build_id) continue;
    write_answers(module, offsets, output);
    if (files.wants_lines && module.load_lines()) return write_answers(module, offsets, output);
  }
}

auto identity_of(const Fd& file) {
  struct stat status{};
  fstat(file.get(), &status);
  return std::tuple{status.st_dev, status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

auto key_of(const ModuleFiles& files) {
  return std::tuple{identity_of(files.module), identity_of(files.detached), files.build_id, files.wants_lines};
}

auto& all_modules() {
  static std::map<decltype(key_of({})), std::shared_ptr<ModuleNames>> modules;
  return modules;
}

}  // namespace

std::shared_ptr<ModuleNames> ModuleNames::of(const ModuleFiles& files) {
  std::shared_ptr<ModuleNames>& entry = all_modules()[key_of(files)];
  if (!entry) entry = std::make_shared<ModuleNames>();
  return entry;
}

void ModuleNames::tidy() {
  const bool many = all_modules().size() > kMostUnusedModules;
  std::erase_if(all_modules(),
                [&](const auto& entry) { return entry.second.use_count() == 1 && (many || entry.second->job_); });
}

void ModuleNames::take_answers(std::string_view output) {
  for (const uint32_t offset : std::exchange(asked_, {})) known_.try_emplace(offset);
  for (Answer answer{}; output.size() >= sizeof answer; output.remove_prefix(sizeof answer)) {
    std::memcpy(&answer, output.data(), sizeof answer);
    const auto entry = known_.find(answer.offset);
    if (entry == known_.end()) continue;
    if (answer.depth == 0) entry->second.clear();
    if (entry->second.size() < kMostInlined)
      entry->second.push_back({text_of(answer.function), text_of(answer.file), answer.line});
  }
}

bool ModuleNames::look_up(const ModuleFiles& files, const std::set<uint32_t>& offsets, Millis wait_ms) {
  for (const Millis deadline = steady_now() + wait_ms;;) {
    if (std::ranges::all_of(offsets, [&](uint32_t offset) { return known_.contains(offset); })) return true;
    if (!job_) {
      // Another process's forged frames must not use up the room.
      if (known_.size() > kMostAddresses) known_.clear();
      std::ranges::copy_if(offsets, std::back_inserter(asked_), [&](uint32_t one) { return !known_.contains(one); });
      job_.emplace(std::vector{files.module.get(), files.detached.get()},
                   [&](int output) { answer(files, asked_, output); });
    }
    const std::optional<std::string> output = job_->output(deadline - steady_now());
    if (!output) return false;
    job_.reset();
    take_answers(*output);
  }
}

std::vector<Location> ModuleNames::find(uint32_t offset) const {
  const auto entry = known_.find(offset);
  return entry != known_.end() ? entry->second : std::vector<Location>{};
}

}  // namespace leasewatch
