/* load_plugins local|deep PLUGIN... -- ARGUMENT...: a program with no libcurl of its own, which runs each plug-in. */

#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  const int mode = RTLD_NOW | RTLD_LOCAL | (strcmp(argv[1], "deep") == 0 ? RTLD_DEEPBIND : 0);
  int end = 2;
  while (strcmp(argv[end], "--") != 0) ++end;
  for (int at = 2; at < end; ++at) {
    void* plugin = dlopen(argv[at], mode);
    if (plugin == NULL) {
      fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    ((int (*)(int, char**))dlsym(plugin, "transcript_main"))(argc - end, argv + end);
  }
  return 0;
}
