#include "agent/snapshot/stack.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace leasewatch {
namespace {

using namespace std::string_view_literals;

// The runtime, and agents that instrument it.
constexpr std::array kPlumbing{"java."sv,
                               "javax."sv,
                               "jdk."sv,
                               "sun."sv,
                               "com.sun."sv,
                               "jakarta."sv,
                               "kotlin."sv,
                               "kotlinx."sv,
                               "scala."sv,
                               "groovy."sv,
                               "org.codehaus.groovy."sv,
                               "org.apache.groovy."sv,
                               "clojure."sv,
                               "io.opentelemetry."sv,
                               "org.apache.skywalking."sv,
                               "net.bytebuddy."sv,
                               "datadog."sv,
                               "com.newrelic."sv,
                               "com.nr."sv,
                               "co.elastic.apm."sv,
                               "com.navercorp.pinpoint."sv,
                               "com.dynatrace."sv,
                               "com.singularity."sv,
                               "org.aspectj."sv,
                               "net.sf.cglib."sv};

// Marks of generated classes.
constexpr std::array kGenerated{"$Proxy"sv,     "$$Lambda"sv,         "CGLIB$$"sv,           "$auxiliary$"sv,
                                "$accessor$"sv, "$HibernateProxy$"sv, "$$EnhancerByGuice"sv, "_ClientProxy."sv};

// Clients, SDKs and frameworks, which lease on the application's behalf.
constexpr std::array kLibraries{"org.apache.http."sv,
                                "org.apache.hc."sv,
                                "com.zaxxer.hikari."sv,
                                "com.aliyun.oss."sv,
                                "com.aliyuncs."sv,
                                "com.amazonaws."sv,
                                "software.amazon."sv,
                                "com.qcloud.cos."sv,
                                "com.google.api.client."sv,
                                "com.google.auth."sv,
                                "com.google.cloud."sv,
                                "com.google.common."sv,
                                "com.google.inject."sv,
                                "com.azure."sv,
                                "org.springframework."sv,
                                "feign."sv,
                                "retrofit2."sv,
                                "org.elasticsearch.client."sv,
                                "co.elastic.clients."sv,
                                "org.opensearch.client."sv,
                                "org.apache.solr.client."sv,
                                "org.glassfish."sv,
                                "com.sun.jersey."sv,
                                "org.jboss.resteasy."sv,
                                "org.apache.cxf."sv,
                                "org.apache.camel."sv,
                                "org.apache.commons."sv,
                                "org.apache.hadoop."sv,
                                "io.restassured."sv,
                                "kong.unirest."sv,
                                "com.mashape.unirest."sv,
                                "io.micrometer."sv,
                                "com.codahale.metrics."sv,
                                "io.dropwizard."sv,
                                "brave."sv,
                                "io.github.resilience4j."sv,
                                "dev.failsafe."sv,
                                "net.jodah.failsafe."sv,
                                "com.netflix.hystrix."sv,
                                "com.netflix.client."sv,
                                "com.netflix.loadbalancer."sv,
                                "rx."sv,
                                "io.reactivex."sv,
                                "reactor."sv,
                                "io.netty."sv,
                                "org.hibernate."sv,
                                "org.apache.ibatis."sv,
                                "org.mybatis."sv,
                                "org.jooq."sv,
                                "org.jdbi."sv,
                                "org.eclipse.persistence."sv,
                                "com.baomidou."sv,
                                "com.p6spy."sv,
                                "org.flywaydb."sv,
                                "liquibase."sv,
                                "io.quarkus."sv,
                                "io.micronaut."sv,
                                "org.apache.maven.wagon."sv,
                                "org.apache.catalina."sv,
                                "org.apache.coyote."sv,
                                "org.apache.tomcat."sv,
                                "org.eclipse.jetty."sv,
                                "io.undertow."sv,
                                "org.junit."sv,
                                "org.testng."sv,
                                "org.apache.maven.surefire."sv};

// HttpCore 5, which is relocated along with its client, under any name.
constexpr auto kHttpCore5 = ".core5."sv;

// Shading mostly keeps a package's name, under a new root. Short names, such as "rx.", would match too much.
bool is_relocated_library(std::string_view function) {
  for (size_t dot = function.find('.'); dot != std::string_view::npos; dot = function.find('.', dot + 1)) {
    const std::string_view rest = function.substr(dot + 1);
    const auto begins = [&](std::string_view prefix) {
      return rest.starts_with(prefix) && prefix.find('.') + 1 != prefix.size();
    };
    if (function.substr(dot).starts_with(kHttpCore5) || std::ranges::any_of(kLibraries, begins)) return true;
  }
  return false;
}

}  // namespace

std::string to_string(const Location& location) {
  if (location.file.empty()) return location.function;
  if (location.line == 0) return fmt::format("{}({})", location.function, location.file);
  return fmt::format("{}({}:{})", location.function, location.file, location.line);
}

Stack push_frame(Stack caller, Location location, Owner owner) {
  auto frame = std::make_shared<Frame>(Frame{std::move(location), std::move(caller)});
  if (frame->caller) {
    frame->depth = frame->caller->depth + 1;
    frame->application = frame->caller->application;
    frame->library = frame->caller->library;
  }
  if (owner == Owner::application) frame->application = frame.get();
  if (owner == Owner::library && frame->library == nullptr) frame->library = frame.get();
  return frame;
}

const Frame* site_of(const Stack& stack) {
  if (!stack) return nullptr;
  return stack->application != nullptr ? stack->application : stack->library;
}

Owner owner_of(std::string_view function, const std::vector<std::string>& libraries) {
  const auto begins = [&](std::string_view prefix) { return function.starts_with(prefix); };
  const auto contains = [&](std::string_view mark) { return function.find(mark) != std::string_view::npos; };
  if (std::ranges::any_of(kGenerated, contains)) return Owner::plumbing;
  if (std::ranges::any_of(kLibraries, begins) || std::ranges::any_of(libraries, begins)) return Owner::library;
  if (std::ranges::any_of(kPlumbing, begins)) return Owner::plumbing;
  return is_relocated_library(function) ? Owner::library : Owner::application;
}

std::string original_name(std::string function) {
  constexpr auto kSkyWalking = "$sw$original$"sv;
  if (const size_t mark = function.find(kSkyWalking); mark != std::string::npos) {
    function.erase(mark, kSkyWalking.size());
    function.resize(std::min(function.find_last_of('$'), function.size()));
  }
  function.resize(std::min(function.find("$original$"), function.size()));
  return function;
}

}  // namespace leasewatch
