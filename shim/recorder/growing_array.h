#pragma once

#include <bit>
#include <mutex>

#include "shim/recorder/system.h"
#include "shim/table/cell.h"

namespace leasewatch::shim {

// These give null if the system refuses, and keep errno. The memory need not start or end on a page.
void* map_zeroed(size_t bytes);
// The part of a shared file that follows a mapped part, which ends at `end`. It needs no descriptor.
void* map_following(void* end, size_t bytes);
void unmap(void* start, size_t bytes);
// Puts private zeros in a mapping's place.
void detach(void* start, size_t bytes);

// An array of zeros that takes address space a piece at a time, since mlockall() makes all of that resident and
// `ulimit -v` counts it. Elements never move. Indexes wrap at N, so an id's generation need not be taken off.
template <class T, size_t N>
class GrowingArray {
  static constexpr size_t kPieces = 64;
  static constexpr size_t kPerPiece = N / kPieces;
  static_assert(std::has_single_bit(N) && N >= kPieces);

 public:
  static constexpr size_t kPieceBytes = kPerPiece * sizeof(T);

  GrowingArray() = default;
  GrowingArray(const GrowingArray&) = delete;
  GrowingArray& operator=(const GrowingArray&) = delete;
  ~GrowingArray() { each_piece(unmap); }

  // Makes it an array in a shared file, of which this is the first piece. Otherwise its memory is private.
  void start_at(void* first_piece) {
    shared_ = true;
    add(first_piece);
  }

  // Makes room for every element up to this one. False if it is past N, or the system refuses.
  bool reach(size_t index) { return index < size() || grow(index); }
  size_t size() const { return size_.acquire(); }

  // Once any element has been reached, an index past size() gives a wrong element, and never a fault.
  T& operator[](size_t index) const { return pieces_[index % N / kPerPiece].get()[index % kPerPiece]; }

  void each_piece(void (*visit)(void*, size_t)) const {
    for (size_t piece = 0; piece < size() / kPerPiece; ++piece) visit(pieces_[piece].get(), kPieceBytes);
  }

 private:
  void add(void* memory) {
    const size_t count = size() / kPerPiece;
    for (size_t piece = count; piece < (count == 0 ? kPieces : count + 1); ++piece)
      pieces_[piece].set(static_cast<T*>(memory));
    size_.publish(size() + kPerPiece);
  }

  [[gnu::noinline]] bool grow(size_t index) {
    const std::lock_guard lock(growing_);
    while (index < N && index >= size()) {
      void* memory = shared_ ? map_following(&(*this)[size() - 1] + 1, kPieceBytes) : map_zeroed(kPieceBytes);
      if (memory == nullptr) return false;
      add(memory);
    }
    return index < N;
  }

  std::array<table::Cell<T*>, kPieces> pieces_;
  table::Cell<size_t> size_;
  bool shared_ = false;
  Mutex growing_;
};

}  // namespace leasewatch::shim
