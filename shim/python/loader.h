#pragma once

#include <string_view>

namespace leasewatch::python {

// Whether an adapter is named after this top-level module.
bool has_adapter(std::string_view module);

// From now on, each adapter is applied as the import of its library ends.
void watch_imports();

}  // namespace leasewatch::python
