#pragma once

#include <filesystem>
#include <map>

#include "agent/model/finding.h"

namespace leasewatch {

// The files of findings' sites, as paths from the top of the repository. A stack has only a file's name.
class Sources {
 public:
  // The repository is the one that `directory` is in, or with none, `directory` itself.
  Sources(const std::filesystem::path& directory, const std::vector<Finding>& findings);

  // Nothing if the repository has no such file, or has several that fit equally well.
  std::optional<std::string> path_of(const Location& site) const;

 private:
  void search();
  std::optional<std::string> best_fit(const Location& site, const std::string& package) const;

  std::filesystem::path directory_;
  std::filesystem::path top_;
  std::map<std::filesystem::path, std::vector<std::filesystem::path>> by_name_;
  // By a site's file and the text that tells namesakes apart, since finding one reads them all.
  mutable std::map<std::pair<std::string, std::string>, std::optional<std::string>> known_;
};

}  // namespace leasewatch
