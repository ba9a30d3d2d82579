#pragma once

#include "shim/python/binding.h"

namespace leasewatch::python {

// A type whose objects pass for their `original`: all attributes but `own` are that one's, and so is the repr().
template <class T, Literal... own, class... Slots>
bool define_stand_in(const char* name, const MethodDef* methods, Slots... more) {
  static constexpr MethodDef kNone{};
  const auto get = +[](Object* self, Object* attribute) {
    const std::string_view text = text_of(attribute);
    return ((text == own.text.data()) || ...) ? py.PyObject_GenericGetAttr(self, attribute)
                                              : py.PyObject_GetAttr(Class<T>::in(self).original, attribute);
  };
  const auto set = +[](Object* self, Object* attribute, Object* value) {
    return py.PyObject_SetAttr(Class<T>::in(self).original, attribute, value);
  };
  const auto represent = +[](Object* self) { return py.PyObject_Repr(Class<T>::in(self).original); };
  return Class<T>::define(name, methods != nullptr ? methods : &kNone, slot(TypeSlot::kGetAttribute, get),
                          slot(TypeSlot::kSetAttribute, set), slot(TypeSlot::kRepr, represent), more...) != nullptr;
}

}  // namespace leasewatch::python
