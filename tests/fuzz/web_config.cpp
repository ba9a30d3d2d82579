// The settings under tls_server_config, after a start that gets past the first checks.

#include "agent/serve/web_config.h"

#include <sys/mman.h>

#include "agent/util/error.h"
#include "agent/util/fd.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace leasewatch;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  // It would go on to read whatever file the input names.
  if (input.find("_file") != std::string_view::npos) return -1;
  const Fd file(memfd_create("web.yml", MFD_CLOEXEC));
  write_all(file.get(), "tls_server_config:\n  cert: a\n  key: b\n  " + std::string(input));
  try {
    read_web_config("/proc/self/fd/" + std::to_string(file.get()));
  } catch (const Error& refused) {
    if (std::string_view(refused.what()).find_first_of("\n\x1b") != std::string_view::npos) std::abort();
  }
  return 0;
}
