#pragma once

#include <optional>

#include "agent/serve/http.h"

namespace leasewatch {

// The page, its scripts and style, and the runbook. Nothing for any other path.
std::optional<Response> page_file(std::string_view path);

}  // namespace leasewatch
