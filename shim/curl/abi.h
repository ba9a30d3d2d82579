#pragma once

// The part of libcurl's ABI that the adapter uses, so that the shim builds without libcurl. A unit test holds it
// against curl.h.

#include <array>
#include <cstddef>
#include <cstdint>

namespace leasewatch::curl {

// An option's value is a long, a pointer or a 64-bit offset. On these machines each comes in the same register,
// whether or not the function is variadic, so the shim's setopt functions need not be.
#if !defined(__x86_64__) && !defined(__aarch64__)
#error "Check how this machine passes variadic arguments"
#endif
using Value = intptr_t;
static_assert(sizeof(Value) == sizeof(int64_t) && sizeof(Value) == sizeof(long));

using Code = int;
inline constexpr Code kOk = 0;
inline constexpr Code kFailedInit = 2;
inline constexpr Code kHttpReturnedError = 22;
inline constexpr Code kWriteError = 23;
inline constexpr Code kReadError = 26;
inline constexpr Code kTimedOut = 28;
inline constexpr Code kAbortedByCallback = 42;
inline constexpr Code kBadArgument = 43;
inline constexpr Code kTooManyRedirects = 47;
inline constexpr Code kFileSizeExceeded = 63;

enum EasyOption : uint16_t {
  kPort = 3,
  kTimeout = 13,
  kLowSpeedLimit = 19,
  kLowSpeedTime = 20,
  kUpload = 46,
  kPost = 47,
  kPut = 54,
  kProxyPort = 59,
  kProxyTunnel = 61,
  kForbidReuse = 75,
  kConnectTimeout = 78,
  kProxyType = 101,
  kConnectOnly = 141,
  kTimeoutMs = 155,
  kConnectTimeoutMs = 156,
  kWriteData = 10001,
  kUrl = 10002,
  kProxy = 10004,
  kFormPost = 10024,
  kHeaderData = 10029,
  kInterface = 10062,
  kShare = 10100,
  kSockoptData = 10149,
  kNoProxy = 10177,
  kUnixSocket = 10231,
  kDefaultProtocol = 10238,
  kConnectTo = 10243,
  kPreProxy = 10262,
  kAbstractUnixSocket = 10264,
  kResolverStartData = 10273,
  kUrlHandle = 10282,
  kPrereqData = 10313,
  kWriteFunction = 20011,
  kReadFunction = 20012,
  kHeaderFunction = 20079,
  kSockoptFunction = 20148,
  kCloseSocketFunction = 20208,
  kResolverStartFunction = 20272,
  kPrereqFunction = 20312,
};

enum MultiOption : uint16_t {
  kMaxHostConnections = 7,
  kMaxTotalConnections = 13,
  kSocketFunction = 20001,
  kPushFunction = 20014,
};

// By CURLOPT_PROXYTYPE.
inline constexpr std::array kProxySchemes{"http",   "http",    "https",   "https", "socks4",
                                          "socks5", "socks4a", "socks5h", "https"};
inline constexpr Value kSocks4Proxy = 4;

inline constexpr int kShareData = 1;
inline constexpr int kUnshareData = 2;
inline constexpr int kConnectionData = 5;

inline constexpr int kEffectiveUrl = 0x100001;
inline constexpr int kResponseCode = 0x200002;
inline constexpr int kHeaderSize = 0x20000b;
inline constexpr int kHttpVersion = 0x20002e;
inline constexpr int kActiveSocket = 0x50002c;
inline constexpr long kHttp2 = 3;

enum UrlPart : uint8_t { kWholeUrl = 0, kScheme = 1, kHost = 5, kUrlPort = 6, kPath = 7 };
inline constexpr unsigned kDefaultPort = 1U << 0;
inline constexpr unsigned kAnyScheme = 1U << 3;
inline constexpr unsigned kGuessScheme = 1U << 9;

inline constexpr size_t kWritePause = 0x10000001;
inline constexpr int kPauseBoth = 1 | 4;
inline constexpr int kDoneMessage = 1;

struct Message {
  int kind;
  void* easy;
  Code result;
};

struct VersionInfo {
  int age;
  const char* text;
  unsigned number;
};

// The versions from which libcurl does each of these.
inline constexpr unsigned kHasPrereq = 0x075000;
inline constexpr unsigned kExemptsNetworks = 0x075600;  // from proxies
inline constexpr unsigned kTimesOutQueued = 0x080800;
inline constexpr unsigned kClosesLater = 0x080900;  // in the background, for TLS
inline constexpr unsigned kExemptsByCommasOnly = 0x080900;
inline constexpr unsigned kHeedsProxyScheme = 0x081500;    // "http://" overrules CURLOPT_PROXYTYPE
inline constexpr unsigned kIgnoresNestedCalls = 0x081600;  // a reset or a cleanup from a callback

}  // namespace leasewatch::curl
