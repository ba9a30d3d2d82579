#include "shim/python/ties.h"

#include "shim/python/binding.h"
#include "shim/python/lease.h"

namespace leasewatch::python {
namespace {

// From an object's address to its value and a weak reference. The object's own hash and equality are never used.
constinit Object* ties = nullptr;

Ref value_at(Object* address) {
  Object* entry = item(ties, address);
  return Ref::share(entry != nullptr ? py.PyTuple_GetItem(entry, 0) : nullptr);
}

void remove(Object* address) {
  if (item(ties, address) != nullptr) py.PyDict_DelItem(ties, address);
}

Object* on_collected(Object* self, Object* /*weak*/) {
  const Ref address = Ref::share(self);
  const Ref value = value_at(address);
  remove(address);
  const bool plain = Class<Link>::of(value) != nullptr || Class<Lease>::of(value) != nullptr;
  if (!plain && is_running()) call(attribute(value, "dropped"_py));
  return Ref::share(py.none).release();
}

void store(Object* address, Object* value, Object* weak) {
  if (ties == nullptr) ties = result_of(py.PyDict_New()).release();
  if (ties == nullptr || address == nullptr || value == nullptr || weak == nullptr) return;
  const Ref entry = result_of(py.PyTuple_Pack(2, value, weak));
  if (entry != nullptr && py.PyDict_SetItem(ties, address, entry) != 0) py.PyErr_Clear();
}

}  // namespace

void tie(Object* object, Object* value) {
  static constinit MethodDef callback{};
  callback = raw("untie", on_collected, MethodDef::kOneArgument);
  const Ref address = number_of(object);
  const Ref forget = address != nullptr ? function_of(callback, address) : Ref();
  if (forget != nullptr) store(address, value, weak_reference(object, forget));
}

void pin(const void* address, Object* value) { store(number_of(address), value, py.none); }

void unpin(const void* address, Object* value) {
  if (const Ref number = number_of(address); value_at(number) == value) remove(number);
}

void untie(Object* object) { remove(number_of(object)); }

Ref tied(Object* object) { return object != nullptr ? value_at(number_of(object)) : Ref(); }

}  // namespace leasewatch::python
