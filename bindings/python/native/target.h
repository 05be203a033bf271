#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "bytes.h"
#include "callbacks.h"
#include "deltaleaf/cursor.h"
#include "deltaleaf/expiry.h"

namespace deltaleaf::python {

/// What a write asks for besides its key and value.
struct WriteTerms {
  Expiry expiry{};
  /// Only a store itself takes it, and has a default for it.
  std::optional<bool> sync{};
};

/// Sets a flag while it lives.
class Occupied {
 public:
  explicit Occupied(bool& flag) : flag_(flag) { flag_ = true; }
  Occupied(const Occupied&) = delete;
  Occupied& operator=(const Occupied&) = delete;
  ~Occupied() { flag_ = false; }

 private:
  bool& flag_;
};

/// Whatever keys are read from or written to: a store, or one of its snapshots, transactions,
/// batches or bulk loads. Each overrides what it can do, and the rest is refused.
/// Callers hold the GIL, which guards all members.
class Target {
 public:
  /// A transaction, a batch and a bulk load serve one thread at a time, and refuse a second.
  enum class Threads { many, one };

  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  virtual Tree open_tree(std::string_view name) = 0;
  virtual bool get(Tree tree, std::string_view key, std::string& value);
  virtual Cursor cursor(const CursorOptions& options);
  virtual void put(Tree tree, std::string_view key, std::string_view value,
                   const WriteTerms& terms);
  virtual void merge(Tree tree, std::string_view key, std::string_view operand,
                     const WriteTerms& terms);
  virtual void remove(Tree tree, std::string_view key, const WriteTerms& terms);
  virtual void remove_range(Tree tree, const KeyRange& range);
  /// It ends the target, even if it fails.
  virtual void commit();
  /// Ends the target, and drops what it has not committed. A second call does nothing.
  virtual void close() = 0;

  [[nodiscard]] bool is_closed() const { return is_closed_; }
  [[nodiscard]] bool serves_many_threads() const { return threads_ == Threads::many; }

  void check_usable(Access access) const {
    if (is_closed_ || store_.is_closed_ || is_busy_) [[unlikely]] {
      refuse_use();
    }
    CallbackScope::check_allowed(store_, access);
  }

  /// Runs a call of the library, without the GIL.
  template <class Work>
  auto run(Access access, Work work) {
    check_usable(access);
    if (serves_many_threads()) return without_gil(work);
    const Occupied occupied(is_busy_);
    return without_gil(work);
  }

 protected:
  /// For a store itself.
  Target() : noun_("store"), store_(*this) {}
  /// It keeps `store` alive, since destroying that would close it.
  Target(const char* noun, Target& store, Threads threads)
      : noun_(noun), store_(store), store_object_(nb::find(store)), threads_(threads) {}

  void mark_closed();

  /// Runs the last call of the library, and closes the target whatever comes of it.
  template <class Work>
  void run_last(Work work) {
    check_usable(Access::write);
    try {
      run(Access::write, work);
    } catch (...) {
      close();
      throw;
    }
    close();
  }

 private:
  [[noreturn]] void refuse_use() const;
  [[noreturn]] void refuse_to(const char* verb) const;

  const char* noun_;
  const Target& store_;
  nb::object store_object_;
  Threads threads_ = Threads::many;
  bool is_closed_ = false;
  bool is_busy_ = false;
};

/// None stands for no bound.
KeyRange range_from(nb::handle begin, nb::handle end);

void bind_target(nb::module_& module);

}  // namespace deltaleaf::python
