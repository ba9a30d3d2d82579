#include "agent/gate/output_file.h"

#include <fcntl.h>

#include <filesystem>

#include "agent/util/error.h"
#include "agent/util/text.h"

namespace leasewatch {

OutputFile::OutputFile(std::string path) : path_(std::move(path)), remove_unwritten_(access(path_.c_str(), F_OK) != 0) {
  file_ = Fd(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file_) throw system_error("cannot write the report to " + printable(path_), kExitUsage);
}

OutputFile::~OutputFile() {
  if (remove_unwritten_) unlink(path_.c_str());
}

// By name again, because the command may have removed the file and its folder, as `mvn clean` does.
void OutputFile::write(std::string_view text) {
  remove_unwritten_ = false;
  std::error_code shown_by_open;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), shown_by_open);
  const int replace_or_follow = path_.starts_with("/dev/std") ? O_APPEND : O_TRUNC;
  const Fd file(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | replace_or_follow, 0666));
  if (!file || !write_all(file.get(), text)) throw system_error("cannot write the report to " + printable(path_));
}

}  // namespace leasewatch
