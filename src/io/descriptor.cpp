#include "io/descriptor.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <memory>
#include <type_traits>

#include "io/posix.h"

namespace deltaleaf::internal {
namespace {

// Neither has a destructor, so both work while the program exits.
constinit std::recursive_mutex descriptor_mutex;
constinit Descriptor* first_descriptor = nullptr;
static_assert(std::is_trivially_destructible_v<std::recursive_mutex>);

}  // namespace

// Installing the handlers at start-up puts them inside the program's own: fork() then takes the
// program's locks before ours, as a thread that opens a store does.
const bool Descriptor::kHandlersInstalled = lock_list().owns_lock();

std::unique_lock<std::recursive_mutex> Descriptor::lock_list() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    pthread_atfork([] { descriptor_mutex.lock(); }, [] { descriptor_mutex.unlock(); },
                   close_all_in_child);
  });
  return std::unique_lock(descriptor_mutex);
}

void Descriptor::close_all_in_child() {
  // The mutex knows its owner by a thread id that the child does not have, so it is made anew.
  std::construct_at(&descriptor_mutex);
  for (Descriptor* next = first_descriptor; next != nullptr;) {
    Descriptor& descriptor = *next;
    next = descriptor.next_;
    if (descriptor.inherited_) continue;
    ::close(descriptor.fd_);
    descriptor.set(-1, false);
  }
}

void Descriptor::set(int fd, bool inherited) {
  if (fd_ >= 0) {
    (previous_ != nullptr ? previous_->next_ : first_descriptor) = next_;
    if (next_ != nullptr) next_->previous_ = previous_;
  }
  fd_ = fd < 0 ? -1 : fd;
  inherited_ = inherited;
  if (fd_ < 0) return;
  previous_ = nullptr;
  next_ = first_descriptor;
  if (next_ != nullptr) next_->previous_ = this;
  first_descriptor = this;
}

Descriptor::Descriptor(int fd) { set(fd, false); }

Descriptor::Descriptor(Descriptor&& other) noexcept { *this = std::move(other); }

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const auto lock = lock_list();
  const int fd = other.fd_;
  const bool inherited = other.inherited_;
  other.set(fd_, inherited_);
  set(fd, inherited);
  return *this;
}

Descriptor::~Descriptor() {
  if (fd_ < 0) return;
  const int error = errno;
  const auto lock = lock_list();
  ::close(fd_);
  set(-1, false);
  errno = error;
}

Descriptor Descriptor::open(int folder, const char* path, int flags, unsigned mode) {
  return made_by([&] {
    return retry_interrupted([&] { return ::openat(folder, path, flags | O_CLOEXEC, mode); });
  });
}

void Descriptor::set_inherited(bool inherited) {
  const auto lock = lock_list();
  inherited_ = inherited;
}

void Descriptor::disown() {
  const auto lock = lock_list();
  set(-1, false);
}

int sync_folder(int relative_to, const char* folder) {
  const Descriptor opened = Descriptor::open(relative_to, folder, O_RDONLY | O_DIRECTORY);
  // A folder that we may not list, or that its file system cannot sync, allows no more.
  if (opened ? ::fsync(opened.get()) == 0 || errno == EINVAL : errno == EACCES) return 0;
  return errno;
}

OpeningScope::OpeningScope() : lock_(Descriptor::lock_list()) {
  const int error = errno;
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) placeholders_[stream] = ::open("/", O_PATH | O_CLOEXEC);
  }
  errno = error;
}

OpeningScope::~OpeningScope() {
  const int error = errno;
  for (const int placeholder : placeholders_) {
    // Another thread may have put a real stream in its place meanwhile.
    if (placeholder >= 0 && (::fcntl(placeholder, F_GETFL) & O_PATH) != 0) ::close(placeholder);
  }
  errno = error;
}

}  // namespace deltaleaf::internal
