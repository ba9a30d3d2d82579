#include "shim/python/place.h"

namespace leasewatch::python {
namespace {

// Their strings are never freed.
struct Layout {
  std::string_view standard_library;
  std::string_view launchers;
  std::string_view working_directory;
  std::string_view own_package;
};
constinit Layout layout;

// The runtime's description tells the agent that a file whose name starts with '<' is not the application's.
struct FileName {
  std::string_view origin;
  std::string_view path;

  bool is_application() const { return origin.empty() && !path.starts_with('<'); }
};

bool cut(std::string_view& path, std::string_view directory) {
  if (directory.empty() || !path.starts_with(directory)) return false;
  path.remove_prefix(directory.size());
  return true;
}

FileName name_file(std::string_view path, std::string_view module, std::string_view function) {
  if (module == "__main__" && (path == "<string>" || path == "<stdin>")) return {"", "script"};
  for (const std::string_view packages : {"/site-packages/", "/dist-packages/"}) {
    const size_t start = path.rfind(packages);
    if (start == std::string_view::npos) continue;
    path.remove_prefix(start + packages.size());
    return {shim::at_most(path, path.find_first_of("/.")) == layout.own_package ? "" : "<packages>/", path};
  }
  if (cut(path, layout.standard_library)) return {"<stdlib>/", path};
  if (function == "<module>" && !path.ends_with(".py") && cut(path, layout.launchers)) return {"<bin>/", path};
  cut(path, layout.working_directory);
  return {"", path};
}

class Joined {
 public:
  Joined(std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) add(part);
  }
  void add(std::string_view part) {
    part = shim::at_most(part, text_.size() - length_);
    std::ranges::copy(part, text_.begin() + static_cast<ptrdiff_t>(length_));
    length_ += part.size();
  }
  operator std::string_view() const { return {text_.data(), length_}; }

 private:
  size_t length_ = 0;
  std::array<char, table::kMaxTextLength> text_;
};

// "shop.api.checkout.charge" for a function inside another, whose own name is "checkout.<locals>.charge".
Joined name_function(std::string_view module, std::string_view name) {
  constexpr std::string_view kInside = "<locals>.";
  Joined joined{module, module.empty() ? "" : "."};
  for (size_t mark = 0; (mark = name.find(kInside)) != std::string_view::npos;) {
    joined.add(shim::at_most(name, mark));
    name.remove_prefix(mark + kInside.size());
  }
  joined.add(name);
  return joined;
}

}  // namespace

void set_layout(Object* standard_library, Object* launchers, Object* working_directory, Object* own_package) {
  const auto keep = [](Object* string) { return text_of(Ref::share(string).release()); };
  layout = {keep(standard_library), keep(launchers), keep(working_directory), keep(own_package)};
}

Place Place::of(Object* frame) {
  return {Ref::own(py.PyFrame_GetCode(frame)), Ref::share(item(field(frame, "f_globals"_py), "__name__"_py)),
          py.PyFrame_GetLineNumber(frame)};
}

bool Place::is_application() const {
  return name_file(text_of(field(code, "co_filename"_py)), text_of(module), text_of(field(code, "co_name"_py)))
      .is_application();
}

bool Place::is_own() const { return text_of(field(code, "co_filename"_py)).starts_with("<leasewatch "); }

table::StackId Place::push(shim::StackStore& store, table::StackId caller) const {
  if (is_own()) return caller;
  const Ref path = field(code, "co_filename"_py);
  const Ref name = field(code, py.minor_version >= 11 ? "co_qualname"_py : "co_name"_py);
  const FileName file = name_file(text_of(path), text_of(module), text_of(name));
  return store.push(caller, Runtime::python, name_function(text_of(module), text_of(name)),
                    Joined{file.origin, file.path}, static_cast<uint32_t>(std::max(line, 0)));
}

}  // namespace leasewatch::python
