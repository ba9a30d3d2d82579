#pragma once

// Python objects from C++. Everything here needs the GIL. Unless it says otherwise, a function that fails gives null
// and leaves no exception set.

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "shim/python/abi.h"

namespace leasewatch::python {

// One reference to an object, or null.
class Ref {
 public:
  Ref() = default;
  static Ref own(Object* object) { return Ref(object); }
  static Ref share(Object* object) {
    if (object != nullptr) py.Py_IncRef(object);
    return Ref(object);
  }
  Ref(const Ref& other) : Ref(share(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) py.Py_DecRef(object_);
  }

  operator Object*() const { return object_; }
  Object* operator->() const { return object_; }
  Object* release() { return std::exchange(object_, nullptr); }

 private:
  explicit Ref(Object* object) : object_(object) {}

  Object* object_ = nullptr;
};

// What a call into CPython returned. None counts as nothing.
inline Ref result_of(Object* returned) {
  if (returned == nullptr) py.PyErr_Clear();
  Ref result = Ref::own(returned);
  return returned != py.none ? std::move(result) : Ref();
}

template <size_t N>
struct Literal {
  constexpr Literal(const char (&literal)[N]) { std::copy_n(literal, N, text.begin()); }  // NOLINT(*-c-arrays)
  std::array<char, N> text;
};

// "name"_py is that Python string, made once.
template <Literal literal>
Object* operator""_py() {
  static constinit Object* interned = nullptr;
  if (interned == nullptr) interned = result_of(py.PyUnicode_InternFromString(literal.text.data())).release();
  return interned != nullptr ? interned : py.none;
}

inline Ref attribute(Object* object, Object* name) {
  return object != nullptr ? result_of(py.PyObject_GetAttr(object, name)) : Ref();
}

// The same, but it never runs a class's __getattr__.
inline Ref field(Object* object, Object* name) {
  return object != nullptr ? result_of(py.PyObject_GenericGetAttr(object, name)) : Ref();
}

// Arguments end at the first null.
template <class... Arguments>
Ref call(Object* function, const Arguments&... arguments) {
  if (function == nullptr) return {};
  return result_of(py.PyObject_CallFunctionObjArgs(function, static_cast<Object*>(arguments)..., nullptr));
}

inline Object* item(Object* dictionary, Object* key) {
  return dictionary != nullptr && key != nullptr ? py.PyDict_GetItem(dictionary, key) : nullptr;
}

inline Object* imported(Object* name) { return item(py.PyImport_GetModuleDict(), name); }

inline Ref number_of(const void* address) { return result_of(py.PyLong_FromVoidPtr(address)); }

inline Ref weak_reference(Object* object, Object* callback = nullptr) {
  return object != nullptr ? result_of(py.PyWeakref_NewRef(object, callback)) : Ref();
}

inline Ref target_of(Object* weak) {
  Object* target = weak != nullptr ? py.PyWeakref_GetObject(weak) : nullptr;
  return Ref::share(target != py.none ? target : nullptr);
}

// It lasts as long as the string. Empty for anything else.
inline std::string_view text_of(Object* string) {
  ssize_t length = 0;
  const char* text = string != nullptr ? py.PyUnicode_AsUTF8AndSize(string, &length) : "";
  if (text == nullptr) py.PyErr_Clear();
  return text != nullptr ? std::string_view(text, static_cast<size_t>(length)) : std::string_view();
}

inline Ref string_of(std::string_view text) {
  return result_of(py.PyUnicode_FromStringAndSize(text.data(), static_cast<ssize_t>(text.size())));
}

// Takes the exception that is being raised out of the way, and puts it back at the end of the scope.
class Raised {
 public:
  Raised() { py.PyErr_Fetch(&type_, &value_, &traceback_); }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;
  ~Raised() {
    if (type_ != nullptr) py.PyErr_Restore(type_, value_, traceback_);
  }

  Object* value() {
    py.PyErr_NormalizeException(&type_, &value_, &traceback_);
    return value_;
  }
  Object* traceback() const { return traceback_ != nullptr ? traceback_ : py.none; }
  bool is(Object* type) const { return py.PyErr_GivenExceptionMatches(type_, type) != 0; }

  void drop() {
    for (Object** part : {&type_, &value_, &traceback_}) Ref::own(std::exchange(*part, nullptr));
  }

 private:
  Object* type_ = nullptr;
  Object* value_ = nullptr;
  Object* traceback_ = nullptr;
};

// Before 3.12 any allocation may start a collection, and so run the service's finalizers in the midst of the shim.
class NoCollection {
 public:
  NoCollection() : was_on_(turn_off()) {}
  NoCollection(const NoCollection&) = delete;
  NoCollection& operator=(const NoCollection&) = delete;
  ~NoCollection() {
    if (was_on_) turn_on();
  }

  // Call it first, on a thread of the service.
  static void prepare() {
    if (py.PyGC_Disable == nullptr && gc_ == nullptr) gc_ = result_of(py.PyImport_ImportModule("gc")).release();
  }

 private:
  static bool turn_off() {
    if (py.PyGC_Disable != nullptr) return py.PyGC_Disable() != 0;
    const Ref on = call(attribute(gc_, "isenabled"_py));
    call(attribute(gc_, "disable"_py));
    return on != nullptr && py.PyObject_IsTrue(on) == 1;
  }
  static void turn_on() {
    if (py.PyGC_Enable != nullptr) {
      py.PyGC_Enable();
    } else {
      call(attribute(gc_, "enable"_py));
    }
  }

  static inline constinit Object* gc_ = nullptr;

  bool was_on_;
};

class WithoutGil {
 public:
  WithoutGil() : thread_(py.PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { py.PyEval_RestoreThread(thread_); }

 private:
  ThreadState* thread_;
};

}  // namespace leasewatch::python
