// Parsers that read a file, a socket or a table for themselves. The files are in a scratch directory.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#include "agent/attach/hotspot_attach.h"
#include "agent/gate/sources.h"
#include "agent/monitor/incident_store.h"
#include "agent/tables/pod_labels.h"
#include "agent/tables/process_identity.h"
#include "agent/util/cpu_limits.h"
#include "agent/util/proc.h"
#include "agent/util/text.h"
#include "shim/python/system_call.h"
#include "tests/unit/rig.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

void require(bool holds) {
  if (!holds) std::abort();
}

// In memory, since saving an incident waits for the disk.
class Scratch {
 public:
  Scratch() { require(mkdtemp(top_.data()) != nullptr); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { fs::remove_all(top_); }

  fs::path operator/(std::string_view name) const { return fs::path(top_) / name; }

  fs::path emptied(std::string_view name) const {
    fs::remove_all(*this / name);
    fs::create_directories(*this / name);
    return *this / name;
  }

  fs::path write(std::string_view name, std::string_view contents) const {
    fs::create_directories((*this / name).parent_path());
    std::ofstream(*this / name) << contents;
    return *this / name;
  }

 private:
  std::string top_ = "/dev/shm/leasewatch-fuzz-XXXXXX";
};

const Scratch& scratch() {
  static const Scratch kScratch;
  return kScratch;
}

// Each line of the input is one argument, and the last argument takes all that is left.
std::string take_line(std::string_view& input) {
  const std::string line(input.substr(0, input.find('\n')));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

bool is_file_name(std::string_view name) {
  return !name.empty() && name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

Fd listen_as_a_jvm(const fs::path& path) {
  fs::create_directories(path.parent_path());
  Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  require(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
          listen(listener.get(), 1) == 0);
  return listener;
}

void attach_reply(std::string_view reply) {
  static const Fd kListener = listen_as_a_jvm(scratch() / "jvm/tmp/.java_pid1");
  static const fs::path kShim = scratch().write("shim.so", "");
  const JvmTarget jvm{.pid = getpid(),
                      .own_pid = 1,
                      .uid = geteuid(),
                      .gid = getegid(),
                      .root = Fd(open((scratch() / "jvm").c_str(), O_PATH | O_CLOEXEC)),
                      .shim_path = kShim};
  const std::jthread listener([reply] {
    const Fd channel(accept(kListener.get(), nullptr, nullptr));
    std::array<char, 1024> request{};
    require(read(channel.get(), request.data(), request.size()) > 0 && write_all(channel.get(), reply));
  });
  try {
    ask_shim(jvm, kShim, "once");
    require(reply.starts_with("0\n"));
  } catch (const Error& refused) {
    require(printable(refused.what()) == refused.what());
  }
}

void incident_name(std::string_view input) {
  static const std::string kOutside = IncidentStore(scratch().emptied("outside")).save({.time = "2030"});
  const fs::path directory = scratch().emptied("incidents");
  const IncidentStore store(directory);
  const std::string name = take_line(input);
  for (const std::string& asked : {name, name + kOutside}) {
    try {
      store.load(asked);
      std::abort();
    } catch (const Error& refused) {
      require(printable(refused.what()) == refused.what());
    }
  }
  if (is_file_name(name)) std::ofstream(directory / (name + ".json"));
  const size_t before = store.names().size();
  for (int save = 0; save < 2; ++save) store.load(store.save({.time = "2030-01-02T03:04:05Z"}));
  require(store.names().size() == before + 2);
}

void source_path(std::string_view input) {
  constexpr std::array<std::string_view, 5> kFiles{"a/src/com/shop/Orders.java", "a/target/com/shop/Orders.java",
                                                   "b/Orders.java", "b/orders.cpp", "store/main.py"};
  static const fs::path kTop = [&] {
    for (const std::string_view file : kFiles) scratch().write("repository/" + std::string(file), "package b; fetch");
    return scratch().write("repository/.git", "").parent_path();
  }();
  const Location site{.function = take_line(input), .file = std::string(input)};
  const std::optional<std::string> path = Sources(kTop / "a", {Finding{.site = site}}).path_of(site);
  require(!path || std::ranges::count(kFiles, *path) == 1);
}

void cpu_limits(std::string_view input) {
  const fs::path mount = scratch() / "cgroup";
  const std::string membership = take_line(input);
  const std::string limit = take_line(input);
  scratch().write("cgroup/cpu/shop/cpu.cfs_quota_us", limit);
  scratch().write("cgroup/cpu/shop/cpu.cfs_period_us", take_line(input));
  scratch().write("cgroup/pods/shop/cpu.max", limit);
  for (const std::string folder : {"cgroup/cpu/shop/", "cgroup/pods/shop/"}) {
    scratch().write(folder + "cgroup.procs", "7\n");
    scratch().write(folder + "cpu.stat", input);
  }
  const fs::path cgroup = cpu_cgroup_of(7, membership, {mount});
  require(cgroup.empty() || cgroup.lexically_normal().native().starts_with(mount.native()));
  for (const CpuLimit& found : cpu_limits_over(cgroup)) {
    const double held_us = throttled_wall_us(found, {}, throttling_of(found).value_or(Throttling{}));
    require(std::isfinite(held_us) && held_us >= 0);
  }
}

void pod_link(std::string_view input) {
  const fs::path directory = scratch().emptied("containers");
  const std::string name = take_line(input);
  if (!is_file_name(name)) return;
  std::error_code refused;
  fs::create_symlink(input, directory / name, refused);
  for (const auto& [label, value] : pod_labels({.pod_uid = "uid", .id = "id"}, directory))
    require(printable(value) == value);
}

// From the shim to the agent. The input comes twice, to reach the length at which a value is split.
void description(std::string_view input) {
  test::Rig rig;
  const std::string text(input);
  const table::StackId stack =
      rig.recorder.stacks.push(rig.stack("com.shop.Api.get"), Runtime::jvm, text, "Api.java", 1);
  rig.recorder.descriptions.add_to_process(text);
  rig.pool = rig.recorder.catalog.open_pool("client", rig.recorder.descriptions.add_adapter(text + text), stack);
  rig.lease(rig.route("http://a:80"));
  rig.tick();
  const Pool pool = rig.read().pools.at(0);
  for (size_t word = 0; word < kWords.size(); ++word) {
    const std::string_view said = pool.description->say(static_cast<Word>(word), pool.made_at);
    require(printable(said) == said);
    pool.description->outermost(static_cast<Word>(word), pool.made_at);
  }
  pool.description->knows(Trait::proves_leak);
}

void proc_text(std::string_view input) {
  scratch().write("proc", input);
  python::blocked_on(pthread_self(), 0);
  start_time_of(0);
  const std::string service = service_name_of(0);
  require(printable(service) == service);
}

}  // namespace
}  // namespace leasewatch

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker chooses these names
extern "C" int __real_open(const char* path, int flags, mode_t mode);

// Every file of process 0, and every thread's system call, reads as what proc_text() wrote.
extern "C" int __wrap_open(const char* path, int flags, mode_t mode) {
  const std::string_view name = path;
  const bool replaced = name.starts_with("/proc/0/") || (name.starts_with("/proc/") && name.ends_with("/syscall"));
  return __real_open(replaced ? (leasewatch::scratch() / "proc").c_str() : path, flags, mode);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// The first byte is a digit that chooses the parser.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace leasewatch;
  constexpr std::array kParsers{attach_reply, incident_name, source_path, cpu_limits, pod_link, proc_text, description};
  if (size == 0 || data[0] < '0' || data[0] >= '0' + kParsers.size()) return -1;
  kParsers[data[0] - '0']({reinterpret_cast<const char*>(data + 1), size - 1});
  return 0;
}
