// Makes one transfer for each argument `0=SETTING|SETTING`, `1=...`, and prints the port that each one reached.
// Then it makes the one in `repeat=` until it is told to go.
// A setting is OPTION=VALUE, by libcurl's name for the option, or $VARIABLE=VALUE.

#include <sstream>
#include <vector>

#include "tests/programs/native/stage.h"

using namespace stage;

namespace {

void set_option(CURL* easy, const std::string& name, const std::string& value) {
  const curl_easyoption* option = curl_easy_option_by_name(name.c_str());
  require(option != nullptr, name.c_str());
  const CURLcode result = option->type == CURLOT_STRING ? curl_easy_setopt(easy, option->id, value.c_str())
                                                        : curl_easy_setopt(easy, option->id, std::stol(value));
  require(result == CURLE_OK, name.c_str());
}

long port_reached(const std::string& settings) {
  clearenv();
  CURL* original = curl_easy_init();
  curl_easy_setopt(original, CURLOPT_IPRESOLVE, CURL_IPRESOLVE_V4);
  curl_easy_setopt(original, CURLOPT_WRITEFUNCTION, discard);
  std::istringstream list(settings);
  for (std::string name, value; std::getline(list, name, '='); value.clear()) {
    std::getline(list, value, '|');
    if (name.starts_with('$')) {
      setenv(name.c_str() + 1, value.c_str(), 1);
    } else {
      set_option(original, name, value);
    }
  }
  CURL* easy = curl_easy_duphandle(original);
  curl_easy_cleanup(original);
  long port = 0;
  if (curl_easy_perform(easy) == CURLE_OK) curl_easy_getinfo(easy, CURLINFO_PRIMARY_PORT, &port);
  curl_easy_cleanup(easy);
  return port;
}

void transfers() {
  // The shim reads its own variables as it starts.
  curl_multi_cleanup(curl_multi_init());
  std::string ports;
  for (int index = 0; arguments.contains(std::to_string(index)); ++index) {
    ports += (index != 0 ? ", " : "") + std::to_string(port_reached(text(std::to_string(index))));
  }
  std::printf("{\"ports\": [%s]}\n", ports.c_str());
  std::fflush(stdout);
  while (!told_to_go(50)) {
    if (arguments.contains("repeat")) port_reached(text("repeat"));
  }
}

}  // namespace

int main(int argc, char** argv) { return run(argc, argv, {{"transfers", transfers}}); }
