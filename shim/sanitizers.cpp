// AddressSanitizer stops a program in which any library is loaded before its own, lest that library replace malloc.
// The shim does not. A program's own definition of this function comes before this one.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() { return "verify_asan_link_order=0"; }
