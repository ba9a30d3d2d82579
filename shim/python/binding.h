#pragma once

// C++ classes and functions as Python ones. A missing argument is None, and further ones are ignored. An argument of
// the wrong type is 0, null or empty, since the service's tests may pass a mock for anything.

#include <cstddef>
#include <new>
#include <span>
#include <type_traits>

#include "shim/python/object.h"

namespace leasewatch::python {

template <class Function>
TypeSlot slot(TypeSlot::Id id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

// The Python type whose objects hold a T. A T that has traverse() takes part in cyclic collection, and one whose first
// member is `weak_references` can be weakly referred to.
template <class T>
class Class {
 public:
  template <class... Slots>
  static Object* define(const char* name, const MethodDef* methods, Slots... more) {
    TypeSlot traversal{};
    if constexpr (kCollected) {
      traversal = slot(
          TypeSlot::kTraverse, +[](Object* self, Visit visit, void* context) {
            const int stop = visit(self->type, context);
            return stop != 0 ? stop : in(self).traverse(visit, context);
          });
    }
    std::array<MemberDef, 2> members{};
    if (kWeaklyReferable) members[0] = {"__weaklistoffset__", MemberDef::kSize, kOffset, MemberDef::kReadOnly, nullptr};
    const std::array slots{slot(TypeSlot::kDealloc, destroy),
                           TypeSlot{TypeSlot::kMembers, members.data()},
                           TypeSlot{TypeSlot::kMethods, const_cast<MethodDef*>(methods)},
                           more...,
                           traversal,
                           TypeSlot{}};
    const TypeSpec spec{name, kOffset + sizeof(T), 0, TypeSpec::kDefault | (kCollected ? TypeSpec::kCollected : 0),
                        slots.data()};
    return type_ = result_of(py.PyType_FromSpec(&spec)).release();
  }

  template <class... Arguments>
  static Ref create(Arguments&&... arguments) {
    Ref object = result_of(py.PyType_GenericAlloc(type_, 0));
    if (object != nullptr) new (&in(object)) T(std::forward<Arguments>(arguments)...);
    return object;
  }

  // Null for any other object.
  static T* of(Object* object) { return object != nullptr && object->type == type_ ? &in(object) : nullptr; }
  static T& in(Object* object) { return *reinterpret_cast<T*>(object + 1); }
  static Object* around(T* value) { return reinterpret_cast<Object*>(value) - 1; }

 private:
  static constexpr size_t kOffset = sizeof(Object);
  static constexpr bool kCollected = requires { &T::traverse; };
  static constexpr bool kWeaklyReferable = requires { &T::weak_references; };

  static void destroy(Object* self) {
    if (kCollected) py.PyObject_GC_UnTrack(self);
    if (kWeaklyReferable) py.PyObject_ClearWeakRefs(self);
    const Ref type = Ref::own(self->type);
    in(self).~T();
    reinterpret_cast<void (*)(void*)>(py.PyType_GetSlot(type, TypeSlot::kFree))(self);
  }

  static inline constinit Object* type_ = nullptr;
};

template <class T>
T from_python(Object* object) {
  if constexpr (std::is_same_v<T, Object*>) {
    return object != py.none ? object : nullptr;
  } else if constexpr (std::is_pointer_v<T>) {
    return Class<std::remove_pointer_t<T>>::of(object);
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return object != py.none ? text_of(object) : "";
  } else if constexpr (std::is_class_v<T>) {
    return T(object);
  } else {
    if (object == py.none) return T{};
    const long long value = std::is_same_v<T, bool> ? py.PyObject_IsTrue(object) : py.PyLong_AsLongLong(object);
    if (value == -1) py.PyErr_Clear();
    return std::in_range<int32_t>(value) && value > 0 ? static_cast<T>(value) : T{};
  }
}

template <class... Parameters, class Function>
Object* invoke(std::span<Object* const> given, Function function) {
  return [&]<size_t... index>(std::index_sequence<index...>) {
    const auto run = [&] {
      return function(from_python<Parameters>(index < given.size() ? given[index] : py.none)...);
    };
    Ref result;
    if constexpr (std::is_void_v<decltype(run())>) {
      run();
    } else {
      result = run();
    }
    return (result != nullptr ? std::move(result) : Ref::share(py.none)).release();
  }(std::index_sequence_for<Parameters...>());
}

template <class Result, class... Parameters>
Object* dispatch(Result (*function)(Parameters...), Object* /*self*/, std::span<Object* const> given) {
  return invoke<Parameters...>(given, function);
}

template <class T, class Result, class... Parameters>
Object* dispatch(Result (T::*method)(Parameters...), Object* self, std::span<Object* const> given) {
  return invoke<Parameters...>(given, [&](Parameters... values) { return (Class<T>::in(self).*method)(values...); });
}

// A function or a member function that returns a Ref or nothing.
template <auto function>
MethodDef bind(const char* name) {
  const auto entry = +[](Object* self, Object* const* arguments, ssize_t count) {
    return dispatch(function, self, {arguments, static_cast<size_t>(count)});
  };
  return {name, reinterpret_cast<void*>(entry), MethodDef::kFastCall, nullptr};
}

// A function that works on CPython's own terms: it may return null with an exception set.
template <class Function>
MethodDef raw(const char* name, Function* function, int flags) {
  return {name, reinterpret_cast<void*>(function), flags, nullptr};
}

inline Ref function_of(const MethodDef& definition, Object* self = nullptr) {
  return result_of(py.PyCFunction_NewEx(&definition, self, nullptr));
}

}  // namespace leasewatch::python
