#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace deltaleaf::internal {

/// Base of objects that carry their own reference count, so that a plain pointer found under an
/// epoch guard can become a Shared.
class RefCounted {
 public:
  [[nodiscard]] bool has_one_owner() const { return owners_.load(std::memory_order_acquire) == 1; }

 private:
  template <class T>
  friend class Shared;

  mutable std::atomic<std::uint32_t> owners_{0};
};

template <class T>
class Shared {
 public:
  Shared() = default;
  explicit Shared(T* object) : object_(object) {
    if (object_ != nullptr) object_->owners_.fetch_add(1, std::memory_order_relaxed);
  }
  Shared(const Shared& other) : Shared(other.object_) {}
  Shared(Shared&& other) noexcept : object_(other.leak()) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Shared() { drop(object_); }

  /// Hands this reference to the caller, who ends it with drop().
  T* leak() { return std::exchange(object_, nullptr); }
  static void drop(T* object) {
    if (object != nullptr && object->owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      delete object;
    }
  }

  [[nodiscard]] T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

}  // namespace deltaleaf::internal
