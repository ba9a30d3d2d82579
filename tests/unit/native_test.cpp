#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "agent/snapshot/owners.h"
#include "agent/symbols/elf_module.h"
#include "agent/symbols/function_names.h"
#include "agent/symbols/process_files.h"
#include "shim/curl/abi.h"
#include "shim/curl/no_proxy.h"
#include "shim/native/origin.h"

namespace leasewatch {
namespace {

namespace fs = std::filesystem;

TEST(CurlAbi, AgreesWithTheRealHeader) {
  using namespace curl;
#define SAME(ours, theirs) EXPECT_EQ(static_cast<long>(ours), static_cast<long>(theirs)) << #theirs
  SAME(kFailedInit, CURLE_FAILED_INIT);
  SAME(kHttpReturnedError, CURLE_HTTP_RETURNED_ERROR);
  SAME(kWriteError, CURLE_WRITE_ERROR);
  SAME(kReadError, CURLE_READ_ERROR);
  SAME(kTimedOut, CURLE_OPERATION_TIMEDOUT);
  SAME(kAbortedByCallback, CURLE_ABORTED_BY_CALLBACK);
  SAME(kTooManyRedirects, CURLE_TOO_MANY_REDIRECTS);
  SAME(kFileSizeExceeded, CURLE_FILESIZE_EXCEEDED);
  SAME(kPort, CURLOPT_PORT);
  SAME(kTimeout, CURLOPT_TIMEOUT);
  SAME(kLowSpeedLimit, CURLOPT_LOW_SPEED_LIMIT);
  SAME(kLowSpeedTime, CURLOPT_LOW_SPEED_TIME);
  SAME(kForbidReuse, CURLOPT_FORBID_REUSE);
  SAME(kConnectTimeout, CURLOPT_CONNECTTIMEOUT);
  SAME(kConnectOnly, CURLOPT_CONNECT_ONLY);
  SAME(kTimeoutMs, CURLOPT_TIMEOUT_MS);
  SAME(kConnectTimeoutMs, CURLOPT_CONNECTTIMEOUT_MS);
  SAME(kWriteData, CURLOPT_WRITEDATA);
  SAME(kUrl, CURLOPT_URL);
  SAME(kHeaderData, CURLOPT_HEADERDATA);
  SAME(kShare, CURLOPT_SHARE);
  SAME(kSockoptData, CURLOPT_SOCKOPTDATA);
  SAME(kResolverStartData, CURLOPT_RESOLVER_START_DATA);
  SAME(kUrlHandle, CURLOPT_CURLU);
  SAME(kPrereqData, CURLOPT_PREREQDATA);
  SAME(kWriteFunction, CURLOPT_WRITEFUNCTION);
  SAME(kReadFunction, CURLOPT_READFUNCTION);
  SAME(kHeaderFunction, CURLOPT_HEADERFUNCTION);
  SAME(kSockoptFunction, CURLOPT_SOCKOPTFUNCTION);
  SAME(kCloseSocketFunction, CURLOPT_CLOSESOCKETFUNCTION);
  SAME(kResolverStartFunction, CURLOPT_RESOLVER_START_FUNCTION);
  SAME(kPrereqFunction, CURLOPT_PREREQFUNCTION);
  SAME(kMaxHostConnections, CURLMOPT_MAX_HOST_CONNECTIONS);
  SAME(kMaxTotalConnections, CURLMOPT_MAX_TOTAL_CONNECTIONS);
  SAME(kSocketFunction, CURLMOPT_SOCKETFUNCTION);
  SAME(kPushFunction, CURLMOPT_PUSHFUNCTION);
  SAME(kShareData, CURLSHOPT_SHARE);
  SAME(kUnshareData, CURLSHOPT_UNSHARE);
  SAME(kConnectionData, CURL_LOCK_DATA_CONNECT);
  SAME(kEffectiveUrl, CURLINFO_EFFECTIVE_URL);
  SAME(kResponseCode, CURLINFO_RESPONSE_CODE);
  SAME(kHttpVersion, CURLINFO_HTTP_VERSION);
  SAME(kActiveSocket, CURLINFO_ACTIVESOCKET);
  SAME(kHttp2, CURL_HTTP_VERSION_2_0);
  SAME(kWholeUrl, CURLUPART_URL);
  SAME(kScheme, CURLUPART_SCHEME);
  SAME(kHost, CURLUPART_HOST);
  SAME(kUrlPort, CURLUPART_PORT);
  SAME(kDefaultPort, CURLU_DEFAULT_PORT);
  SAME(kGuessScheme, CURLU_GUESS_SCHEME);
  SAME(kBadArgument, CURLE_BAD_FUNCTION_ARGUMENT);
  SAME(kUpload, CURLOPT_UPLOAD);
  SAME(kPost, CURLOPT_POST);
  SAME(kPut, CURLOPT_PUT);
  SAME(kFormPost, CURLOPT_HTTPPOST);
  SAME(kProxy, CURLOPT_PROXY);
  SAME(kPreProxy, CURLOPT_PRE_PROXY);
  SAME(kNoProxy, CURLOPT_NOPROXY);
  SAME(kProxyPort, CURLOPT_PROXYPORT);
  SAME(kProxyType, CURLOPT_PROXYTYPE);
  SAME(kProxyTunnel, CURLOPT_HTTPPROXYTUNNEL);
  SAME(kSocks4Proxy, CURLPROXY_SOCKS4);
  SAME(kInterface, CURLOPT_INTERFACE);
  SAME(kUnixSocket, CURLOPT_UNIX_SOCKET_PATH);
  SAME(kAbstractUnixSocket, CURLOPT_ABSTRACT_UNIX_SOCKET);
  SAME(kDefaultProtocol, CURLOPT_DEFAULT_PROTOCOL);
  SAME(kConnectTo, CURLOPT_CONNECT_TO);
  SAME(kHeaderSize, CURLINFO_HEADER_SIZE);
  SAME(kPath, CURLUPART_PATH);
  SAME(kAnyScheme, CURLU_NON_SUPPORT_SCHEME);
  SAME(kWritePause, CURL_WRITEFUNC_PAUSE);
  SAME(kPauseBoth, CURLPAUSE_ALL);
  SAME(kDoneMessage, CURLMSG_DONE);
  SAME(offsetof(Message, easy), offsetof(CURLMsg, easy_handle));
  SAME(offsetof(Message, result), offsetof(CURLMsg, data));
  SAME(offsetof(VersionInfo, number), offsetof(curl_version_info_data, version_num));
#undef SAME
}

TEST(Origin, KeepsNoPathQueryOrCredential) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"https://reviews:443/a/b?c#d", "https://reviews:443"},
      {"http://user:secret@host/a@b", "http://host"},
      {"http://user:se@cret@[::1]:80?a=http://b", "http://[::1]:80"},
      {"user:secret@host/path://more", "host"},
      {"host?token=a://b", "host"},
      {"host:81/path", "host:81"},
      {"host:81/other", "host:81"},
      {"http://user:12/34@host", "http://invalid"},
      {"http://registry:81/@scope/name", "http://registry:81"},
      {"http://users:81/by-mail/a@b", "http://users:81"},
      {"http:", "http:"},
      {"http://secret@host", "http://host"},
      {"", ""},
      {"http://" + std::string(400, 'a'), ""},
  };
  native::Origin origin;
  for (const auto& [url, kept] : cases) {
    origin.assign(url.c_str());
    EXPECT_EQ(origin.text(), kept);
    EXPECT_EQ(origin.c_str(), kept);
  }
}

TEST(Origin, SimilarOnesHashApart) {
  std::set<uint64_t> hashes;
  native::Origin origin;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    for (int number = 0; number < 10'000; ++number) {
      origin.assign((std::string("http://") + letter + std::to_string(number) + ".shop").c_str());
      hashes.insert(origin.hash());
    }
  }
  EXPECT_EQ(hashes.size(), 260'000U);
}

// The scenarios hold the rest against real libcurls.
TEST(NoProxy, HasIpv6AndTheRulesOfOldVersions) {
  using namespace curl;
  EXPECT_TRUE(is_exempt_from_proxy("[fd00::1]", "x,fd00:0::/15", kExemptsNetworks));
  EXPECT_TRUE(is_exempt_from_proxy("[::1]", "0::1", kExemptsNetworks));
  EXPECT_FALSE(is_exempt_from_proxy("[fd02::1]", "fd00::/15", kExemptsNetworks));
  EXPECT_FALSE(is_exempt_from_proxy("10.0.0.1", "10.0.0.0/8", kHasPrereq));
  EXPECT_TRUE(is_exempt_from_proxy("[::1]", "x ::1", kHasPrereq));
  EXPECT_FALSE(is_exempt_from_proxy("[", "x", kExemptsNetworks));
}

TEST(FunctionNames, AreBare) {
  EXPECT_EQ(function_name("fetch.cold"), "fetch");
  EXPECT_EQ(function_name("_ZNK4shop6Client3getB5cxx11Ei"), "shop::Client::get");
  EXPECT_EQ(function_name("_ZN4shop12_GLOBAL__N_16pausedEv.isra.0"), "shop::paused");
  EXPECT_EQ(function_name("_ZN4shop3getIiEESt6vectorIT_SaIS2_EEi"), "shop::get");
  EXPECT_EQ(function_name("_ZZ4mainENKUlvE_clEv"), "main::operator()");
  EXPECT_EQ(function_name("_ZN4shop6ClientlsEi"), "shop::Client::operator<<");
  EXPECT_EQ(function_name("_Znot a name"), "_Znot a name");
}

TEST(NativeSites, SkipTheRuntimeAndLibraries) {
  Owners owners;
  owners.add("plumbing", "libcurl- std::");
  owners.add("library", "cpr:: libhttp");
  EXPECT_EQ(owners.of_native("/lib/libcurl-gnutls.so.4", {"curl_easy_perform"}), Owner::plumbing);
  EXPECT_EQ(owners.of_native("/bin/orders", {"std::thread::_Invoker"}), Owner::plumbing);
  EXPECT_EQ(owners.of_native("/bin/orders", {"cpr::Session::Get"}), Owner::library);
  EXPECT_EQ(owners.of_native("/lib/libhttp.so", {"get"}), Owner::library);
  EXPECT_EQ(owners.of_native("/bin/orders", {"shop::fetch"}), Owner::application);
}

class OpenAs : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "leasewatch-XXXXXX";
    top = mkdtemp(name.data());
    for (const char* directory : {"root/open", "root/closed"}) fs::create_directories(top / directory);
    for (const char* file : {"outside", "root/open/module", "root/open/secret", "root/closed/module"}) {
      std::ofstream(top / file) << "not ELF";
      chmod((top / file).c_str(), 0644);
    }
    for (const auto& [path, mode] :
         {std::pair{"root", 0755}, {"root/open", 0755}, {"root/closed", 0700}, {"root/open/secret", 0640}}) {
      chmod((top / path).c_str(), mode);
    }
    root = Fd(open((top / "root").c_str(), O_PATH));
  }
  void TearDown() override { fs::remove_all(top); }

  fs::path top;
  Fd root;
  const Credentials owner{geteuid()};
  const Credentials stranger{geteuid() + 1};
};

TEST_F(OpenAs, NeedsTheProcesssOwnPermissions) {
  EXPECT_TRUE(open_as(stranger, root, "/open/module"));
  EXPECT_FALSE(open_as(stranger, root, "/open/secret"));
  EXPECT_FALSE(open_as(stranger, root, "/closed/module"));
  EXPECT_TRUE(open_as({stranger.user, {getegid()}}, root, "/open/secret"));
  EXPECT_TRUE(open_as(owner, root, "/closed/module"));
}

TEST_F(OpenAs, StaysInsideTheRootAndOpensOnlyRegularFiles) {
  fs::create_symlink(top / "outside", top / "root/link");
  fs::create_directory_symlink("..", top / "root/up");
  ASSERT_EQ(mkfifo((top / "root/pipe").c_str(), 0666), 0);
  for (const char* path : {"/link", "/up/outside", "/../outside", "open/module", "/pipe", "/open", "/", ""}) {
    EXPECT_FALSE(open_as({.reads_everything = true}, root, path)) << path;
  }
}

TEST_F(OpenAs, AFileThatIsNotElfHasNoNames) {
  const Fd file = open_as(owner, root, "/open/module");
  ElfModule module(file);
  EXPECT_FALSE(module.load_lines());
  EXPECT_EQ(module.build_id(), "");
  EXPECT_TRUE(module.locate(1).empty());
}

}  // namespace
}  // namespace leasewatch
