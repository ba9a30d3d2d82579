#include "shim/native/call_stacks.h"

#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <climits>
#include <cstdio>
#include <cstring>
#include <ranges>

#include "shim/recorder/fingerprint.h"
#include "shim/recorder/process.h"

namespace leasewatch::native {
namespace {

constexpr size_t kDepth = 48;
constexpr uint64_t kStackMask = table::kMaxFrames - 1;
static_assert(std::has_single_bit(table::kMaxFrames));

struct Walk {
  std::array<uintptr_t, kDepth> addresses;
  size_t depth = 0;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  const uintptr_t address = _Unwind_GetIP(context);
  if (address != 0) walk.addresses[walk.depth++] = address;
  return address != 0 && walk.depth < kDepth ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// The module that holds an address. What it points to lasts, since the module has a frame on this thread's stack.
struct Module {
  uintptr_t address = 0;
  uintptr_t base = 0;
  uintptr_t segment_end = 0;
  const char* path = nullptr;
  std::span<const uint8_t> build_id;
};

std::span<const uint8_t> build_id_in(const uint8_t* notes, size_t size) {
  const auto padded = [](size_t length) { return (length + 3) & ~size_t{3}; };
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
    const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
    const size_t content = at + sizeof *note + padded(note->n_namesz);
    at = content + padded(note->n_descsz);
    if (at <= size && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && std::memcmp(note + 1, "GNU", 4) == 0) {
      return {notes + content, note->n_descsz};
    }
  }
  return {};
}

int match_module(dl_phdr_info* info, size_t /*size*/, void* argument) {
  Module& module = *static_cast<Module*>(argument);
  const std::span segments(info->dlpi_phdr, info->dlpi_phnum);
  const auto holds = [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && module.address - info->dlpi_addr - segment.p_vaddr < segment.p_memsz;
  };
  const auto holder = std::find_if(segments.begin(), segments.end(), holds);
  if (holder == segments.end()) return 0;
  module.segment_end = info->dlpi_addr + holder->p_vaddr + holder->p_memsz;
  module.base = info->dlpi_addr;
  module.path = info->dlpi_name != nullptr && *info->dlpi_name != '\0' ? info->dlpi_name : "/proc/self/exe";
  for (const auto& segment : segments) {
    if (segment.p_type != PT_NOTE || !module.build_id.empty()) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    module.build_id = build_id_in(reinterpret_cast<const uint8_t*>(module.base + segment.p_vaddr), segment.p_memsz);
  }
  return 1;
}

Module module_at(uintptr_t address) {
  Module module{.address = address};
  dl_iterate_phdr(match_module, &module);
  return module;
}

// The path with no links in it, then a line feed and the build ID, by which the agent knows a replaced file.
using ModuleName = std::array<char, table::kMaxTextLength + 1>;

void write_name(const Module& module, ModuleName& name) {
  char* real = realpath(module.path, nullptr);
  int length = std::snprintf(name.data(), name.size(), "%s\n", real != nullptr ? real : module.path);
  std::free(real);
  for (const uint8_t byte : module.build_id) {
    if (length < 0 || static_cast<size_t>(length) >= name.size()) break;
    length += std::snprintf(name.data() + length, name.size() - static_cast<size_t>(length), "%02x", byte);
  }
}

table::StackId stack_of_script() {
  const auto capture = script_stack.acquire();
  return capture != nullptr ? capture() : 0;
}

}  // namespace

uintptr_t end_of_code(const void* function) { return module_at(reinterpret_cast<uintptr_t>(function)).segment_end; }

table::StackId CallStacks::store(std::span<const uintptr_t> addresses) {
  const shim::KeepErrno keep_errno;
  const uintptr_t shim_base = module_at(reinterpret_cast<uintptr_t>(&add_frame)).base;
  ModuleName name{};
  const char* named = nullptr;
  table::StackId stack = 0;
  for (const uintptr_t address : std::views::reverse(addresses)) {
    // A return address may already belong to the next line.
    const Module module = module_at(address - 1);
    if (module.path == nullptr || module.base == shim_base) continue;
    if (module.path != named) write_name(module, name);
    named = module.path;
    stack = store_.push(stack, Runtime::native, {}, name.data(), static_cast<uint32_t>(module.address - module.base));
    if (stack == 0) break;
  }
  return stack;
}

table::StackId CallStacks::intern(std::span<const uintptr_t> addresses) {
  uint64_t hash = 0;
  for (const uintptr_t address : addresses) hash = shim::mix(hash, address);
  table::Cell<uint64_t>& entry = remembered_[hash % kRemembered];
  if (const uint64_t known = entry.acquire(); (known ^ hash) <= kStackMask) return known & kStackMask;

  // The loader's lock on its list of modules stays locked in the child of a fork.
  const shim::DelayFork delay;
  if (!delay.in_time()) return 0;
  const table::StackId stack = store(addresses);
  entry.publish((hash & ~kStackMask) | stack);
  return stack;
}

table::StackId CallStacks::capture() {
  if (const table::StackId script = stack_of_script(); script != 0) return script;
  Walk walk;
  if (const shim::DelayFork delay; delay.in_time()) _Unwind_Backtrace(add_frame, &walk);
  return intern({walk.addresses.data(), walk.depth});
}

table::StackId CallStacks::single(const void* return_address) {
  if (const table::StackId script = stack_of_script(); script != 0) return script;
  const auto address = reinterpret_cast<uintptr_t>(return_address);
  return intern({&address, 1});
}

}  // namespace leasewatch::native
