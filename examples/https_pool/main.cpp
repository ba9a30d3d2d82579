// Calls one URL from several threads. It has the usual bug: on an error status, the connection is not given back.

#include <future>
#include <iostream>

#include "https_pool.h"

namespace {

bool fetch(https::Pool& pool, const std::string& target) {
  auto connection = pool.take(500);  // site
  if (!connection || connection->get(target) != 200) return false;
  pool.give_back(std::move(connection));
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 8) {
    std::cerr << "usage: https_pool HOST PORT TARGET CA_FILE LIMIT THREADS CALLS\n";
    return 2;
  }
  https::Pool pool(argv[1], argv[2], argv[4], std::stoul(argv[5]));
  std::vector<std::future<int>> threads(std::stoul(argv[6]));
  for (std::future<int>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      int succeeded = 0;
      for (int call = std::stoi(argv[7]); call > 0; --call) succeeded += fetch(pool, argv[3]) ? 1 : 0;
      return succeeded;
    });
  }
  int succeeded = 0;
  for (std::future<int>& thread : threads) succeeded += thread.get();
  std::cout << succeeded << " calls succeeded\n";
} catch (const std::exception& error) {
  std::cerr << "https_pool: " << error.what() << '\n';
  return 1;
}
