// Every parser that takes a string and needs no set-up.

#include "agent/attach/perf_data.h"
#include "agent/gate/baseline.h"
#include "agent/render/lines.h"
#include "agent/serve/http.h"
#include "agent/snapshot/owners.h"
#include "agent/snapshot/stack.h"
#include "agent/symbols/function_names.h"
#include "agent/tables/pod_labels.h"
#include "agent/util/duration.h"
#include "agent/util/error.h"
#include "agent/util/proc.h"
#include "agent/util/syscall_filter.h"
#include "agent/util/text.h"
#include "shim/curl/abi.h"
#include "shim/curl/no_proxy.h"
#include "shim/jvm/service_name.h"
#include "shim/native/origin.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace leasewatch;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (parse_duration(input).value_or(0) < 0) std::abort();
  perf_string(input, "sun.rt.jvmCapabilities");
  // With no class path, all that follows the first space is arguments.
  if (jvm::service_name(input, "").find(' ') != std::string_view::npos) std::abort();
  for (const std::string_view class_path : {input.substr(0, size / 2), input.substr(size / 2)})
    jvm::service_name(input, class_path);
  Owners owners;
  owners.add("library", input.substr(0, size / 4));
  owners.of_managed({original_name(std::string(input))});
  owners.of_native(input.substr(size / 2), {std::string(bare_name(input))});

  const std::string whole(input);
  fingerprint(Finding{.pool = whole, .route = whole});
  fingerprint(Finding{.site = Location{whole}});

  pod_container_in(input);
  memfd_under_unit("LoadState=loaded\n" + whole);
  for (const int base : {10, 16}) status_numbers(input, "Uid", base);
  if (variable_in(input, "LD_PRELOAD").find('\0') != std::string::npos) std::abort();
  parse_target(input);
  try {
    if (parse_address(input).port.empty()) std::abort();
  } catch (const Error& refused) {
    if (refused.exit_code() != kExitUsage) std::abort();
  }
  native::Origin origin;
  for (const std::string_view url : {input.substr(0, size / 2), input}) origin.assign(std::string(url).c_str());
  if (origin.text().find_first_of("?#@") != std::string_view::npos) std::abort();
  native::Origin fresh;
  fresh.assign(std::string(input).c_str());
  if (fresh.text() != origin.text()) std::abort();

  for (const unsigned version : {curl::kHasPrereq, curl::kExemptsNetworks}) {
    curl::is_exempt_from_proxy(input.substr(0, size / 2), input.substr(size / 2), version);
  }

  const std::string text = printable(input);
  if (printable(text) != text) std::abort();
  constexpr size_t kWidth = 10;
  for (const Line& line : wrap({{2, {{text}}}}, kWidth)) {
    if (!line.spans.empty() && line.indent + display_width(line.spans.front().text) > kWidth) std::abort();
  }
  return 0;
}
