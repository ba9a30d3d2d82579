#pragma once

#include "shim/curl/library.h"

namespace leasewatch::curl {

// A part of a URL handle. Empty if the URL lacks it.
class UrlText {
 public:
  UrlText(const Library& library, void* url, UrlPart part, unsigned flags = 0) : library_(library) {
    library.url_get(url, part, &text_, flags);
  }
  UrlText(const UrlText&) = delete;
  UrlText& operator=(const UrlText&) = delete;
  ~UrlText() {
    if (text_ != nullptr) library_.free(text_);
  }

  const char* get() const { return text_ != nullptr ? text_ : ""; }

 private:
  const Library& library_;
  char* text_ = nullptr;
};

// libcurl's own parser, so that a route is what libcurl connects to.
class Url {
 public:
  Url(const Library& library, const char* text, unsigned flags)
      : library_(library), url_(library.url()), valid_(library.url_set(url_, kWholeUrl, text, flags) == kOk) {}
  Url(const Url&) = delete;
  Url& operator=(const Url&) = delete;
  ~Url() { library_.url_cleanup(url_); }

  bool valid() const { return valid_; }
  UrlText part(UrlPart which, unsigned flags = 0) const { return {library_, url_, which, flags}; }

 private:
  const Library& library_;
  void* url_;
  bool valid_;
};

}  // namespace leasewatch::curl
