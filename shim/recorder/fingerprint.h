#pragma once

// 64-bit hashes that stand in for what they were made from, in caches that never compare the originals.

#include <cstdint>
#include <cstring>
#include <string_view>

namespace leasewatch::shim {

inline uint64_t mix(uint64_t hash, uint64_t word) {
  const __uint128_t product = __uint128_t{hash ^ word} * 0x9e37'79b9'7f4a'7c15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

inline uint64_t fingerprint(std::string_view text) {
  uint64_t hash = mix(0, ~text.size());
  uint64_t word = 0;
  if (text.size() < sizeof word) {
    for (const char letter : text) word = word << 8 | static_cast<uint8_t>(letter);
    return mix(hash, word);
  }
  // The last word overlaps the one before it.
  const char* last = text.data() + text.size() - sizeof word;
  for (const char* at = text.data(); at < last; at += sizeof word) {
    std::memcpy(&word, at, sizeof word);
    hash = mix(hash, word);
  }
  std::memcpy(&word, last, sizeof word);
  return mix(hash, word);
}

}  // namespace leasewatch::shim
