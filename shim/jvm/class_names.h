#pragma once

// The classes that matter, by the end of their names, so that relocated copies match too.

#include <array>
#include <string_view>

namespace leasewatch::jvm {

struct WovenClass {
  std::string_view suffix;
  std::string_view client;  // empty for a class that only adds detail
  size_t recipe = 0;        // for Clients.weave()
};

inline constexpr std::array kWovenClasses{
#include "woven_classes.inc"
};

// Pools that no adapter covers. A service that loads one is listed as unseen, so that silence is not read as health.
inline constexpr std::array kUncoveredClasses{
    WovenClass{"okhttp3/ConnectionPool", "okhttp"},
    WovenClass{"squareup/okhttp/ConnectionPool", "okhttp"},
    WovenClass{"netty/resources/PooledConnectionProvider", "reactor-netty"},
    WovenClass{"jetty/client/AbstractConnectionPool", "jetty-client"},
    WovenClass{"commons/httpclient/MultiThreadedHttpConnectionManager", "commons-httpclient 3"},
    WovenClass{"jdk/internal/net/http/ConnectionPool", "java.net.http"},
    WovenClass{"/impl/conn/tsccm/ThreadSafeClientConnManager", "httpclient (ThreadSafeClientConnManager)"},
    WovenClass{"/impl/async/InternalH2ConnPool", "httpclient5-async (HTTP/2 only)"},
    WovenClass{"/dbcp2/PoolableConnectionFactory", "commons-dbcp"},
    WovenClass{"tomcat/jdbc/pool/ConnectionPool", "tomcat-jdbc"},
    WovenClass{"druid/pool/DruidConnectionHolder", "druid"},
    WovenClass{"c3p0/impl/C3P0PooledConnectionPool", "c3p0"},
};

}  // namespace leasewatch::jvm
