#pragma once

#include "agent/util/fd.h"

namespace leasewatch {

// Opened before the command starts, so that a bad path costs no test run. An earlier file stays until the new one is
// ready. Throws Error.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);

 private:
  std::string path_;
  Fd file_;  // keeps a pipe's reader waiting
  bool remove_unwritten_;
};

}  // namespace leasewatch
