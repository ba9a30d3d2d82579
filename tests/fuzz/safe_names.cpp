// Puts a secret wherever a password or a token can be, among any other bytes. It must never be kept.

#include "shim/recorder/safe_names.h"

#include <fuzzer/FuzzedDataProvider.h>

namespace {

constexpr std::string_view kSecret = "hunter2";

// Each "*" is a private part.
constexpr std::array kAddresses{"http://*:*@host:80",
                                "http://host/*",
                                "http://host?key=*",
                                "http://host;jsessionid=*:80",
                                "http://host&key=*:80",
                                "redis://:*@cache/0",
                                "jdbc:mysql://*:*@db:3306/shop",
                                "jdbc:mysql:loadbalance://clerk:*@a,b/*",
                                "jdbc:mysql://(host=db,user=*,password=*)/shop",
                                "jdbc:postgresql://[::1]:5432?password=*",
                                "jdbc:postgresql:shop?password=*",
                                "jdbc:sqlserver://db\\main:1433;user=*;password=*",
                                "jdbc:db2://db:50000/shop:password=*;",
                                "jdbc:informix-sqli://db:1533:password=*",
                                "jdbc:teradata://db/USER=*,PASSWORD=*",
                                "jdbc:oracle:thin:*/*@db:1521:shop",
                                "jdbc:oracle:thin:clerk/*@tcps://db:1521/shop?wallet=*",
                                "jdbc:oracle:thin:clerk/*@shop",
                                "jdbc:oracle:thin:@db:1521/shop?password=*",
                                "jdbc:h2:mem:shop;PASSWORD=*",
                                "jdbc:h2:tcp://db/*",
                                "jdbc:h2:file:*",
                                "jdbc:derby:memory:*",
                                "jdbc:sqlite:*"};
constexpr std::array kThreadNames{"qtp1-23-/", "Bearer ", "bob:", "exec-3 GET /", "exec-3-token="};

void expect_no_secret(const leasewatch::shim::SafeName& name) {
  if (name.text().find(kSecret) != std::string_view::npos) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace leasewatch::shim;
  const std::string_view whole(reinterpret_cast<const char*>(data), size);
  if (safe_route_name(whole, whole).text().find_first_of("?#;&=") != std::string_view::npos) std::abort();
  if (safe_thread_name(whole).text().find_first_of("/:@=?") != std::string_view::npos) std::abort();
  // The words that join the steps of a route cannot be told from a password's.
  if (whole.find(" via ") != std::string_view::npos || whole.find(" from ") != std::string_view::npos) return 0;

  FuzzedDataProvider input(data, size);
  std::string secret = input.ConsumeRandomLengthString();
  secret += kSecret;
  secret += input.ConsumeRemainingBytesAsString();
  for (const std::string_view form : kAddresses) {
    std::string address;
    for (const char byte : form) address += byte == '*' ? std::string_view(secret) : std::string_view(&byte, 1);
    // Some frameworks name a pool by its URL.
    expect_no_secret(safe_route_name(address, address));
  }
  for (const char* before : kThreadNames) expect_no_secret(safe_thread_name(before + secret));
  return 0;
}
