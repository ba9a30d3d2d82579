#pragma once

#include "agent/attach/jvm_target.h"
#include "agent/commands/report_source.h"

namespace leasewatch {

// What attach, prove and reclaim do with one JVM.
class JvmSession {
 public:
  JvmSession(int pid, const MonitorOptions& options);

  // Whether the shim's hooks are in it, or will be when it loads a pool.
  bool is_watched() const;
  // Throws Error if the JVM cannot be asked. Otherwise it gives the notice, and then makes the request.
  std::string ask(std::string_view request, std::string_view notice) const;
  void print_report() const;

 private:
  Report report() const;

  JvmTarget jvm_;
  SourceOptions source_;
};

// A line on the standard error.
void tell_user(std::string_view line);

}  // namespace leasewatch
