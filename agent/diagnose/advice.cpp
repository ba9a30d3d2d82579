#include "agent/diagnose/advice.h"

#include <algorithm>

#include "agent/diagnose/advice_java.h"
#include "agent/diagnose/advice_native.h"

namespace leasewatch {

const ClientAdvice& advice_for(std::string_view client) {
  const auto fits = [&](const ClientAdvice* advice) { return client.starts_with(advice->client); };
  const auto* java = std::ranges::find_if(kJavaClients, fits);
  return java != kJavaClients.end() ? **java : **std::ranges::find_if(kNativeClients, fits);
}

}  // namespace leasewatch
