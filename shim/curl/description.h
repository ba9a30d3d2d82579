#pragma once

#include <string_view>

namespace leasewatch::curl {

inline constexpr std::string_view kDescription =
    "held=transfer\n"
    "knows=exchanges\n"
    "route_limit=CURLMOPT_MAX_HOST_CONNECTIONS\n"
    "pool_limit=CURLMOPT_MAX_TOTAL_CONNECTIONS\n"
    "lease_timeout=CURLOPT_TIMEOUT_MS (which ends a queued transfer on time from libcurl 8.8)\n"
    "connect_timeout=CURLOPT_CONNECTTIMEOUT_MS\n"
    "read_timeout=CURLOPT_TIMEOUT_MS or CURLOPT_LOW_SPEED_TIME with CURLOPT_LOW_SPEED_LIMIT\n"
    "return_lease=resume a paused transfer with curl_easy_pause(), keep driving its multi handle, or end the transfer "
    "with curl_multi_remove_handle()\n"
    "evictor=The low-speed limit does not apply to a paused transfer, and no timeout ends one that is not driven.\n"
    "keep_connection=check the status after the transfer, since CURLOPT_FAILONERROR closes the connection\n"
    "outlive_peer=CURLOPT_MAXAGE_CONN\n"
    "library_fix=upgrade libcurl\n"
    "plumbing=libcurl. libcurl-\n"
    "library=cpr:: curlpp:: Aws:: Azure:: google::cloud:: curl:: RestClient:: AlibabaCloud::\n"
    "library=libcpr. libcurlpp. libaws- libazure- libgoogle_cloud_\n";

}  // namespace leasewatch::curl
