#pragma once

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "agent/tables/table_reader.h"
#include "agent/util/fd.h"
#include "shim/recorder/recorder.h"

namespace leasewatch::test {

// The real recorder and the real reader, on a table in this process, with ticks on demand.
class Rig {
  template <class T>
  struct Mapped {
    explicit Mapped(int fd = -1)
        : memory(mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd,
                      0)) {}
    Mapped(const Mapped&) = delete;
    Mapped& operator=(const Mapped&) = delete;
    ~Mapped() { munmap(memory, sizeof(T)); }
    void* memory;
  };

  static Fd table_file() {
    Fd file(memfd_create("rig", MFD_CLOEXEC));
    if (ftruncate(file.get(), sizeof(table::Table)) != 0) std::abort();
    return file;
  }

  Fd file_ = table_file();
  shim::TableView view_{*shim::TableView::map_head(file_.get()), file_.get()};
  Mapped<table::Table> table_memory_{file_.get()};
  Mapped<shim::Recorder> recorder_memory_;
  Millis now_ms_ = shim::now_ms();

 public:
  explicit Rig(bool all_stacks = true, bool keep_orphans = false)
      : recorder(*new (recorder_memory_.memory) shim::Recorder(
            view_, {.service = "shop", .all_stacks = all_stacks, .keep_orphans = keep_orphans})) {}

  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() { recorder.~Recorder(); }

  table::StackId stack(std::string_view function, uint32_t line = 1) {
    return recorder.stacks.push(0, Runtime::jvm, function, "Shop.java", line);
  }

  table::RouteId route(std::string_view name, uint32_t limit = 0) {
    if (pool == 0) pool = recorder.catalog.open_pool("client", 0, stack("Shop.<init>"));
    const table::RouteId id = recorder.catalog.route(pool, name);
    recorder.catalog.set_limits(id, limit, 0);
    return id;
  }

  shim::LeaseId lease(table::RouteId on) {
    const shim::LeaseId id = recorder.leases.wait(on, 1000, 1);
    recorder.leases.grant(id);
    return id;
  }

  void tick(Millis gap = 125) { recorder.tick(now_ms_ = std::max(now_ms_, shim::now_ms()) + gap); }
  size_t bytes_in_use() const {
    struct stat status{};
    fstat(file_.get(), &status);
    return static_cast<size_t>(status.st_blocks) * 512;
  }
  Process read() {
    return reader.read().value();  // NOLINT(bugprone-unchecked-optional-access): no names are awaited
  }

  table::Table& table = *static_cast<table::Table*>(table_memory_.memory);
  shim::Recorder& recorder;
  TableReader reader{table};
  table::PoolId pool = 0;
};

}  // namespace leasewatch::test
