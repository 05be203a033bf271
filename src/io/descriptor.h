#pragma once

#include <array>
#include <cerrno>
#include <mutex>

namespace deltaleaf::internal {

/// While it lives, no thread forks, and no new descriptor gets a standard stream's number: a
/// program that closed one of them must not print into the store. It leaves errno alone.
class OpeningScope {
 public:
  OpeningScope();
  OpeningScope(const OpeningScope&) = delete;
  OpeningScope& operator=(const OpeningScope&) = delete;
  ~OpeningScope();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  /// These hold the numbers of closed streams. Reads and writes fail on them as if they were
  /// closed.
  std::array<int, 3> placeholders_{-1, -1, -1};
};

/// Owns a file descriptor. A forked child closes its copy before fork() returns, and sees an empty
/// Descriptor. So it keeps no lock alive, and cannot touch a number that it has since reused.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  /// Owns what `call` returns. If that is negative, the result is empty and errno is the call's.
  template <class Call>
  static Descriptor made_by(Call call) {
    const OpeningScope scope;
    return Descriptor(call());
  }

  /// As openat(2), with O_CLOEXEC, and repeated if a signal interrupts it.
  static Descriptor open(int folder, const char* path, int flags, unsigned mode = 0);

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

  /// Lets a forked child keep its copy, or stops that again.
  void set_inherited(bool inherited);
  /// Forgets the number without closing it.
  void disown();

 private:
  friend class OpeningScope;

  explicit Descriptor(int fd);

  static std::unique_lock<std::recursive_mutex> lock_list();
  static void close_all_in_child();
  /// The caller holds the list's lock.
  void set(int fd, bool inherited);

  static const bool kHandlersInstalled;

  int fd_ = -1;
  // The list's lock guards these. A Descriptor is on the list while it is not empty.
  bool inherited_ = false;
  Descriptor* previous_ = nullptr;
  Descriptor* next_ = nullptr;
};

/// Makes the names in a folder durable, as far as we are allowed to. Returns 0, or an errno.
int sync_folder(int relative_to, const char* folder);

}  // namespace deltaleaf::internal
