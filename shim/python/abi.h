#pragma once

// The part of CPython's C interface that the shim uses. It is the same from 3.9 to 3.14, so one build serves them all,
// and building needs no Python headers.

#include <sys/types.h>

#include <cstdint>

namespace leasewatch::python {

struct Object {
  ssize_t references;
  Object* type;
};

struct ThreadState;

struct MethodDef {
  enum Flags : uint8_t { kArguments = 1, kKeywords = 2, kNoArguments = 4, kOneArgument = 8, kFastCall = 0x80 };

  const char* name;
  void* function;
  int flags;
  const char* doc;
};

struct MemberDef {
  static constexpr int kSize = 19;
  static constexpr int kReadOnly = 1;

  const char* name;
  int type;
  ssize_t offset;
  int flags;
  const char* doc;
};

struct BuiltinFunction {
  Object head;
  const MethodDef* definition;
};

struct TypeSlot {
  enum Id : uint8_t {
    kCall = 50,
    kDealloc = 52,
    kDescriptorGet = 54,
    kGetAttribute = 58,
    kIterate = 62,
    kNext = 63,
    kMethods = 64,
    kRepr = 66,
    kSetAttribute = 69,
    kTraverse = 71,
    kMembers = 72,
    kFree = 74,
    kAwait = 77,
  };

  int id;
  void* function;
};

struct TypeSpec {
  static constexpr unsigned kDefault = 1U << 18;
  static constexpr unsigned kCollected = 1U << 14;

  const char* name;
  int size;
  int item_size;
  unsigned flags;
  const TypeSlot* slots;
};

using Visit = int (*)(Object* found, void* context);
using Traverse = int (*)(Object* self, Visit visit, void* context);

#define LEASEWATCH_PYTHON_FUNCTIONS(F)                                           \
  F(PyBool_FromLong, Object*, long)                                              \
  F(PyCFunction_NewEx, Object*, const MethodDef*, Object*, Object*)              \
  F(PyDict_DelItem, int, Object*, Object*)                                       \
  F(PyDict_GetItem, Object*, Object*, Object*)                                   \
  F(PyDict_GetItemString, Object*, Object*, const char*)                         \
  F(PyDict_New, Object*)                                                         \
  F(PyDict_SetItem, int, Object*, Object*, Object*)                              \
  F(PyDict_SetItemString, int, Object*, const char*, Object*)                    \
  F(PyErr_Clear, void)                                                           \
  F(PyErr_Fetch, void, Object**, Object**, Object**)                             \
  F(PyErr_GivenExceptionMatches, int, Object*, Object*)                          \
  F(PyErr_NormalizeException, void, Object**, Object**, Object**)                \
  F(PyErr_Occurred, Object*)                                                     \
  F(PyErr_Restore, void, Object*, Object*, Object*)                              \
  F(PyEval_EvalCode, Object*, Object*, Object*, Object*)                         \
  F(PyEval_GetBuiltins, Object*)                                                 \
  F(PyEval_GetFrame, Object*)                                                    \
  F(PyEval_RestoreThread, void, ThreadState*)                                    \
  F(PyEval_SaveThread, ThreadState*)                                             \
  F(PyFloat_AsDouble, double, Object*)                                           \
  F(PyFrame_GetBack, Object*, Object*)                                           \
  F(PyFrame_GetCode, Object*, Object*)                                           \
  F(PyFrame_GetLineNumber, int, Object*)                                         \
  F(PyGC_Collect, ssize_t)                                                       \
  F(PyImport_GetModuleDict, Object*)                                             \
  F(PyImport_ImportModule, Object*, const char*)                                 \
  F(PyInterpreterState_Main, void*)                                              \
  F(PyInterpreterState_ThreadHead, ThreadState*, void*)                          \
  F(PyList_Append, int, Object*, Object*)                                        \
  F(PyList_GetItem, Object*, Object*, ssize_t)                                   \
  F(PyList_New, Object*, ssize_t)                                                \
  F(PyList_Size, ssize_t, Object*)                                               \
  F(PyLong_AsLongLong, long long, Object*)                                       \
  F(PyLong_FromLong, Object*, long)                                              \
  F(PyLong_FromVoidPtr, Object*, const void*)                                    \
  F(PyMethod_New, Object*, Object*, Object*)                                     \
  F(PyObject_Call, Object*, Object*, Object*, Object*)                           \
  F(PyObject_CallFunctionObjArgs, Object*, Object*, ...)                         \
  F(PyObject_CallMethodObjArgs, Object*, Object*, Object*, ...)                  \
  F(PyObject_ClearWeakRefs, void, Object*)                                       \
  F(PyObject_GC_UnTrack, void, Object*)                                          \
  F(PyObject_GenericGetAttr, Object*, Object*, Object*)                          \
  F(PyObject_GenericGetDict, Object*, Object*, void*)                            \
  F(PyObject_GetAttr, Object*, Object*, Object*)                                 \
  F(PyObject_IsTrue, int, Object*)                                               \
  F(PyObject_Repr, Object*, Object*)                                             \
  F(PyObject_SetAttr, int, Object*, Object*, Object*)                            \
  F(PySequence_Concat, Object*, Object*, Object*)                                \
  F(PyThreadState_Clear, void, ThreadState*)                                     \
  F(PyThreadState_DeleteCurrent, void)                                           \
  F(PyThreadState_Get, ThreadState*)                                             \
  F(PyThreadState_GetFrame, Object*, ThreadState*)                               \
  F(PyThreadState_GetID, uint64_t, ThreadState*)                                 \
  F(PyThreadState_New, ThreadState*, void*)                                      \
  F(PyThreadState_Next, ThreadState*, ThreadState*)                              \
  F(PyTuple_GetItem, Object*, Object*, ssize_t)                                  \
  F(PyTuple_GetSlice, Object*, Object*, ssize_t, ssize_t)                        \
  F(PyTuple_Pack, Object*, ssize_t, ...)                                         \
  F(PyTuple_Size, ssize_t, Object*)                                              \
  F(PyType_FromSpec, Object*, const TypeSpec*)                                   \
  F(PyType_GenericAlloc, Object*, Object*, ssize_t)                              \
  F(PyType_GetSlot, void*, Object*, int)                                         \
  F(PyType_Modified, void, Object*)                                              \
  F(PyUnicode_AsUTF8AndSize, const char*, Object*, ssize_t*)                     \
  F(PyUnicode_FromStringAndSize, Object*, const char*, ssize_t)                  \
  F(PyUnicode_InternFromString, Object*, const char*)                            \
  F(PyWeakref_GetObject, Object*, Object*)                                       \
  F(PyWeakref_NewRef, Object*, Object*, Object*)                                 \
  F(Py_AddPendingCall, int, int (*)(void*), void*)                               \
  F(Py_CompileStringExFlags, Object*, const char*, const char*, int, void*, int) \
  F(Py_DecRef, void, Object*)                                                    \
  F(Py_IncRef, void, Object*)                                                    \
  F(Py_IsInitialized, int)

// Null in the releases that lack them.
#define LEASEWATCH_PYTHON_LATER_FUNCTIONS(F) \
  F(PyGC_Disable, int)                       \
  F(PyGC_Enable, int)                        \
  F(PyFrame_GetLasti, int, Object*)

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a type and a declarator
#define LEASEWATCH_DECLARE(name, Result, ...) Result (*name)(__VA_ARGS__);
  LEASEWATCH_PYTHON_FUNCTIONS(LEASEWATCH_DECLARE)
  LEASEWATCH_PYTHON_LATER_FUNCTIONS(LEASEWATCH_DECLARE)
#undef LEASEWATCH_DECLARE
  Object* none;
  Object* exception;
  Object* stop_iteration;
  int minor_version;
  // The segment of the interpreter's own variables, among which is the GIL.
  uintptr_t variables_start;
  uintptr_t variables_size;
};

inline constinit Api py{};

// Fills `py` from the interpreter in this process. False for a build whose objects may be laid out otherwise.
bool find_api();

// False once the interpreter has run its exit handlers and is taking itself apart.
inline bool is_running() { return py.Py_IsInitialized() != 0; }

// Calls `visit` on the objects that `object` refers to, as the collector does, until it returns other than 0.
void each_referent(Object* object, Visit visit, void* context);

}  // namespace leasewatch::python
