#pragma once

#include <string_view>

namespace leasewatch::native {

// What is never the application in native code: the runtime, and what headers and start-up code put in the
// application's own module.
inline constexpr std::string_view kDescription =
    "plumbing=libc.so libc-2. libc.musl ld- libpthread libstdc++. libc++. libgcc_s. libasan. libtsan. libleasewatch.\n"
    "plumbing=std:: __gnu_cxx:: boost:: asio:: __libc_ leasewatch::v1:: leasewatch_\n";

}  // namespace leasewatch::native
