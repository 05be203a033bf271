#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "capi/c_api_buffers.h"
#include "deltaleaf/c.h"
#include "deltaleaf/db.h"

struct deltaleaf_db {
  deltaleaf::Db inner;
  mutable deltaleaf::c_api::ValueBuffers buffers{};
};

struct deltaleaf_runtime {
  deltaleaf::Runtime inner;
};

struct deltaleaf_device {
  std::shared_ptr<deltaleaf::Device> inner;
};

/// What the files of the C API share: the barrier for exceptions, and conversions.
namespace deltaleaf::c_api {

/// Keeps the message for deltaleaf_last_error().
deltaleaf_code to_code(const Status& status) noexcept;
/// Call it only inside a catch block.
deltaleaf_code current_exception_to_code() noexcept;

/// Runs `body`, which returns a Status or nothing, and lets no exception out.
template <class Body>
deltaleaf_code guard(const Body& body) noexcept {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Body>>) {
      body();
      return DELTALEAF_OK;
    } else {
      return to_code(body());
    }
  } catch (...) {
    return current_exception_to_code();
  }
}

// The rest throw std::invalid_argument at a caller's mistake, so they run inside guard().

template <class T>
T& required(T* pointer) {
  if (pointer == nullptr) throw std::invalid_argument("a required pointer is NULL");
  return *pointer;
}

/// Clears an output parameter, so that a failed call leaves nothing to free.
template <class T>
T& output(T* pointer) {
  return required(pointer) = T{};
}

inline std::string_view view(deltaleaf_bytes bytes) {
  return bytes.size == 0 ? std::string_view() : std::string_view(&required(bytes.data), bytes.size);
}

Options to_options(const deltaleaf_options* options);
EventHandler to_event_handler(const deltaleaf_options& options);
Compression to_compression(std::uint64_t value);
TreeOptions to_tree_options(const deltaleaf_tree_options& options);
Expiry to_expiry(const deltaleaf_expiry* expiry);
WriteOptions to_write_options(unsigned flags, const deltaleaf_expiry* expiry = nullptr);

inline Progress to_progress(const deltaleaf_progress* progress) {
  if (progress == nullptr || progress->report == nullptr) return {};
  return [to = *progress](std::uint64_t done, std::uint64_t total) {
    to.report(to.context, done, total);
  };
}

inline deltaleaf_bytes borrow(std::string_view bytes) {
  return {bytes.empty() ? "" : bytes.data(), bytes.size()};
}

/// Puts the result in a new handle.
template <class Handle, class T>
Status hand_out(Result<T> result, Handle*& handle) {
  if (!result) return result.status();
  handle = new Handle{std::move(*result)};
  return {};
}

inline Status hand_out(const Result<Tree>& result, deltaleaf_tree& tree) {
  if (result) tree = result->id;
  return result.status();
}

/// Memory for one result. The first allocation is its root, and deltaleaf_free() on the root
/// frees the rest too.
class ResultMemory {
 public:
  ResultMemory() = default;
  ResultMemory(const ResultMemory&) = delete;
  ResultMemory& operator=(const ResultMemory&) = delete;
  ~ResultMemory() { deltaleaf_free(root_); }

  template <class T>
  T* array(std::size_t count) {
    return static_cast<T*>(allocate(count * sizeof(T)));
  }

  /// An array of `convert(item)` for each item.
  template <class Item, class Convert>
  auto* array_of(const std::vector<Item>& items, const Convert& convert) {
    auto* converted = array<std::invoke_result_t<Convert, const Item&>>(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) converted[i] = convert(items[i]);
    return converted;
  }

  /// A copy with a zero byte after it.
  char* terminated(const std::string& bytes);
  deltaleaf_bytes copy(const std::string& bytes) { return {terminated(bytes), bytes.size()}; }
  /// An absent value has NULL data.
  deltaleaf_bytes copy(const std::optional<std::string>& bytes);
  template <class Text>
  deltaleaf_bytes* copy(const std::vector<Text>& list) {
    return array_of(list, [this](const Text& text) { return copy(text); });
  }

  /// Passes the memory on to the caller of the C API.
  void release() { root_ = nullptr; }

 private:
  void* allocate(std::size_t size);

  void* root_ = nullptr;
};

}  // namespace deltaleaf::c_api
