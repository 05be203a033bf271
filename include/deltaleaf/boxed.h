#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

namespace deltaleaf {

/// A value that stays off the heap until it is set, so that Options can be constexpr. Assign a T
/// to it, and reach the T with * or ->. A copy has a T of its own.
template <class T>
class Boxed {
 public:
  constexpr Boxed() = default;
  Boxed(T value) : value_(new T(std::move(value))) {}
  template <class From>
    requires(!std::same_as<From, Boxed> && !std::same_as<From, T> && std::convertible_to<From, T>)
  Boxed(From from) : value_(new T(std::move(from))) {}

  constexpr Boxed(const Boxed& other)
      : value_(other.value_ == nullptr ? nullptr : new T(*other.value_)) {}
  constexpr Boxed(Boxed&& other) noexcept : value_(std::exchange(other.value_, nullptr)) {}
  constexpr Boxed& operator=(Boxed other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  constexpr ~Boxed() {
    if (!std::is_constant_evaluated()) delete value_;
  }

  /// An empty T, if none was set.
  const T& operator*() const {
    // It is never destroyed, since a store may be used while the program exits.
    static const union Empty {
      T value{};
      ~Empty() {}
    } empty{};
    return value_ == nullptr ? empty.value : *value_;
  }
  T& operator*() {
    if (value_ == nullptr) value_ = new T{};
    return *value_;
  }
  const T* operator->() const { return &**this; }
  T* operator->() { return &**this; }

  template <class Key>
  auto& operator[](const Key& key) {
    return (**this)[typename T::key_type(key)];
  }

 private:
  T* value_ = nullptr;
};

}  // namespace deltaleaf
