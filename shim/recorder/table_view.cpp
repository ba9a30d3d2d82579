#include "shim/recorder/table_view.h"

#include <sys/mman.h>
#include <unistd.h>

namespace leasewatch::shim {
namespace {

void* map_part(int fd, size_t offset, size_t bytes) {
  const size_t before = offset % static_cast<size_t>(getpagesize());
  void* memory =
      mmap(nullptr, before + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, static_cast<off_t>(offset - before));
  if (memory == MAP_FAILED) return nullptr;
  const KeepErrno keep_errno;
  madvise(memory, before + bytes, MADV_DONTDUMP);
  madvise(memory, before + bytes, MADV_NOHUGEPAGE);
  return static_cast<char*>(memory) + before;
}

}  // namespace

void TableView::each_array(auto visit) {
  using table::Table;
  visit(makers, &Table::makers);
  visit(pools, &Table::pools);
  visit(routes, &Table::routes);
  visit(leases, &Table::leases);
  visit(sites, &Table::sites);
  visit(frames, &Table::frames);
  visit(text, &Table::text);
  visit(histories, &Table::histories);
}

table::Head* TableView::map_head(int fd) { return static_cast<table::Head*>(map_part(fd, 0, sizeof(table::Head))); }

TableView::TableView(table::Head& head, int fd) : head_(head) {
  const auto* whole = static_cast<const table::Table*>(&head);  // only to measure by
  each_array([&](auto& array, auto member) {
    const size_t offset = reinterpret_cast<uintptr_t>(&(whole->*member)) - reinterpret_cast<uintptr_t>(whole);
    void* piece = mapped_ ? map_part(fd, offset, array.kPieceBytes) : nullptr;
    mapped_ = piece != nullptr;
    if (mapped_) array.start_at(piece);
  });
}

void TableView::leave() {
  detach(&head_, sizeof head_);
  each_array([](auto& array, auto /*member*/) { array.each_piece(detach); });
}

}  // namespace leasewatch::shim
