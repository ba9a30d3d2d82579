// A saved incident that someone has edited, shown in every way.

#include "agent/render/json.h"
#include "agent/render/text.h"
#include "agent/util/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace leasewatch;
  Report report;
  try {
    report = report_from_json({reinterpret_cast<const char*>(data), size});
  } catch (const Error&) {
    return 0;
  }
  if (to_text(report_lines(report, {true, true, 80}), {.width = 80}).find('\x1b') != std::string::npos) std::abort();
  const std::string json = to_json(report);
  if (to_json(report_from_json(json)) != json) std::abort();
  return 0;
}
