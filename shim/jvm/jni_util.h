#pragma once

#include <jvmti.h>

#include <array>
#include <span>
#include <string_view>

namespace leasewatch::jvm {

// True if the last JNI call threw. The service never sees it.
inline bool threw(JNIEnv* jni) {
  if (jni->ExceptionCheck() == JNI_FALSE) return false;
  jni->ExceptionClear();
  return true;
}

inline constexpr jint kMostLocalReferences = 65536;

class LocalFrame {
 public:
  explicit LocalFrame(JNIEnv* jni, jint capacity = 32) : jni_(jni), pushed_(jni->PushLocalFrame(capacity) == JNI_OK) {
    threw(jni);
  }
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
  ~LocalFrame() {
    if (pushed_) jni_->PopLocalFrame(nullptr);
  }

 private:
  JNIEnv* jni_;
  bool pushed_;
};

// Memory that a JVMTI call returns.
template <class T>
class Allocated {
 public:
  explicit Allocated(jvmtiEnv* jvmti) : jvmti_(jvmti) {}
  Allocated(const Allocated&) = delete;
  Allocated& operator=(const Allocated&) = delete;
  ~Allocated() { jvmti_->Deallocate(reinterpret_cast<unsigned char*>(data_)); }

  T** out() { return &data_; }
  T* get() const { return data_; }
  std::string_view text() const { return data_ != nullptr ? data_ : ""; }

 private:
  jvmtiEnv* jvmti_;
  T* data_ = nullptr;
};

// A byte[] of UTF-8, whole: cutting an address short could hide what makes it private. Empty if there is no memory.
class Text {
 public:
  Text(JNIEnv* jni, jbyteArray array)
      : jni_(jni),
        array_(array),
        length_(static_cast<size_t>(jni->GetArrayLength(array))),
        bytes_(jni->GetByteArrayElements(array, nullptr)) {
    threw(jni);
  }
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() {
    if (bytes_ != nullptr) jni_->ReleaseByteArrayElements(array_, bytes_, JNI_ABORT);
  }
  operator std::string_view() const { return {reinterpret_cast<const char*>(bytes_), bytes_ != nullptr ? length_ : 0}; }

 private:
  JNIEnv* jni_;
  jbyteArray array_;
  size_t length_;
  jbyte* bytes_;
};

// Null if there is no memory.
inline jbyteArray to_bytes(JNIEnv* jni, std::span<const std::byte> bytes) {
  const auto length = static_cast<jsize>(bytes.size());
  jbyteArray array = jni->NewByteArray(length);
  if (threw(jni)) return nullptr;
  jni->SetByteArrayRegion(array, 0, length, reinterpret_cast<const jbyte*>(bytes.data()));
  return threw(jni) ? nullptr : array;
}

inline jvmtiEnv* new_tool_interface(JavaVM* vm) {
  jvmtiEnv* jvmti = nullptr;
  return vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) == JNI_OK ? jvmti : nullptr;
}

// Null while the JVM is too young to take an agent.
inline jvmtiEnv* new_tool_interface(JNIEnv* jni) {
  JavaVM* vm = nullptr;
  return jni->GetJavaVM(&vm) == JNI_OK ? new_tool_interface(vm) : nullptr;
}

// A class's name with slashes; empty for an array or a primitive.
class ClassName {
 public:
  ClassName(jvmtiEnv* jvmti, jclass type) : signature_(jvmti) {
    jvmti->GetClassSignature(type, signature_.out(), nullptr);
  }
  operator std::string_view() const {
    const std::string_view text = signature_.text();
    return text.starts_with('L') ? std::string_view{signature_.get() + 1, text.size() - 2} : "";
  }

 private:
  Allocated<char> signature_;
};

template <class Function>
JNINativeMethod native(const char* name, const char* descriptor, Function function) {
  return {const_cast<char*>(name), const_cast<char*>(descriptor), reinterpret_cast<void*>(+function)};
}

// A static method, found by name. False if there is none.
struct StaticMethod {
  jclass type = nullptr;
  jmethodID id = nullptr;

  StaticMethod() = default;
  StaticMethod(JNIEnv* jni, const char* class_name, const char* name, const char* descriptor)
      : type(jni->FindClass(class_name)) {
    if (!threw(jni)) id = jni->GetStaticMethodID(type, name, descriptor);
    threw(jni);
  }
  explicit operator bool() const { return id != nullptr; }

  // Becomes that method, for use on any thread from now on.
  bool keep(JNIEnv* jni, StaticMethod found) {
    if (!found) return false;
    id = found.id;
    type = static_cast<jclass>(jni->NewGlobalRef(found.type));
    return type != nullptr;
  }
};

}  // namespace leasewatch::jvm
