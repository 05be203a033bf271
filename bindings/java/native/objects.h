#pragma once

#include <jni.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>

#include "deltaleaf/db.h"
#include "deltaleaf_Native.h"

namespace deltaleaf::java {

/// What a Java handle points to. The handle sees to it that nothing uses one that was released.
using Object = std::variant<Db, Snapshot, Transaction, WriteBatch, BulkLoader, Cursor, Options,
                            Runtime, std::shared_ptr<Device>>;

template <class T>
jlong new_object(T value) {
  return reinterpret_cast<jlong>(new Object(std::in_place_type<T>, std::move(value)));
}

inline Object* object_at(jlong address) {
  return reinterpret_cast<Object*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
T& as(jlong address) {
  return std::get<T>(*object_at(address));
}

/// Gives the object to `use` as whichever of the kinds it is.
template <class Kind, class... Others, class Use>
auto use_as(jlong address, Use use) {
  if constexpr (sizeof...(Others) > 0) {
    if (!std::holds_alternative<Kind>(*object_at(address))) return use_as<Others...>(address, use);
  }
  return use(as<Kind>(address));
}

inline Tree tree_of(jint id) { return {static_cast<std::uint32_t>(id)}; }
inline jint id_of(Tree tree) { return static_cast<jint>(tree.id); }

inline Expiry expiry_of(jlong ttl, jlong expires_at) {
  Expiry expiry{std::chrono::milliseconds(ttl)};
  if (expires_at != deltaleaf_Native_NO_TIME) {
    expiry.expires_at = TimePoint(std::chrono::milliseconds(expires_at));
  }
  return expiry;
}

inline jlong millis_of(const std::optional<TimePoint>& time) {
  return time ? time->time_since_epoch().count() : deltaleaf_Native_NO_TIME;
}

}  // namespace deltaleaf::java
