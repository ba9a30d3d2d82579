#include "shim/recorder/growing_array.h"

#include <sys/mman.h>
#include <unistd.h>

#include <tuple>

namespace leasewatch::shim {
namespace {

constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

size_t offset_in_page(const void* address) {
  return reinterpret_cast<uintptr_t>(address) % static_cast<size_t>(getpagesize());
}

}  // namespace

void* map_zeroed(size_t bytes) {
  const KeepErrno keep_errno;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, kPrivate, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

// With an old size of 0, mremap() makes a second mapping from that page on. A file's write seal does not stop it.
void* map_following(void* end, size_t bytes) {
  const KeepErrno keep_errno;
  const size_t overlap = offset_in_page(static_cast<char*>(end) - 1) + 1;
  void* memory = mremap(static_cast<char*>(end) - overlap, 0, overlap + bytes, MREMAP_MAYMOVE);
  if (memory == MAP_FAILED) return nullptr;
  char* start = static_cast<char*>(memory) + overlap;
  if (offset_in_page(start) == 0) munmap(memory, overlap);
  return start;
}

void unmap(void* start, size_t bytes) {
  const KeepErrno keep_errno;
  const size_t before = offset_in_page(start);
  munmap(static_cast<char*>(start) - before, before + bytes);
}

void detach(void* start, size_t bytes) {
  const KeepErrno keep_errno;
  const size_t before = offset_in_page(start);
  std::ignore =
      mmap(static_cast<char*>(start) - before, before + bytes, PROT_READ | PROT_WRITE, kPrivate | MAP_FIXED, -1, 0);
}

}  // namespace leasewatch::shim
