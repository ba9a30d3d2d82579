#include "agent/commands/doctor_checkup.h"

namespace leasewatch {

int doctor_command(const DoctorOptions& options) {
  doctor::Checkup checkup;
  doctor::check_machine(checkup, options);
  if (options.pid) doctor::check_process(checkup, *options.pid, options.container_logs);
  return checkup.failed() ? kExitFailure : 0;
}

}  // namespace leasewatch
