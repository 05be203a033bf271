// C calls while a thread or the program ends, when thread-local objects are already gone.
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "deltaleaf/c.h"
#include "support/stores.h"

namespace deltaleaf::test {
namespace {

constexpr std::size_t kValueSize = 500;
deltaleaf_db* store = nullptr;
std::atomic<int> sound_calls = 0;

void open_store(const std::filesystem::path& path) {
  deltaleaf_options options = deltaleaf_default_options();
  options.memory_budget = kMiB;
  options.wal_size = 256 * kKiB;
  const std::string value(kValueSize, 'v');
  ASSERT_EQ(deltaleaf_open(path.c_str(), &options, &store), DELTALEAF_OK);
  ASSERT_EQ(deltaleaf_put(store, 0, deltaleaf_text("key"), deltaleaf_text(value.c_str()), 0),
            DELTALEAF_OK);
}

/// Counts a sound call if reads, writes and errors work, and the program's own memory is intact.
void call_the_library() {
  // These take the place of any buffer that the library has freed and still points to.
  const std::vector<std::string> mine(16, std::string(kValueSize, 'm'));
  std::string value(kValueSize, '\0');
  std::size_t size = 0;
  bool found = false;
  const auto get = [&](std::size_t capacity) {
    return deltaleaf_get_into(store, 0, deltaleaf_text("key"), value.data(), capacity, &size,
                              &found);
  };
  const bool works =
      get(1) == DELTALEAF_TOO_LARGE &&
      std::strstr(deltaleaf_last_error(), "500 bytes") != nullptr &&
      get(kValueSize) == DELTALEAF_OK && value == std::string(kValueSize, 'v') &&
      deltaleaf_put(store, 0, deltaleaf_text("last"), deltaleaf_text("words"), 0) == DELTALEAF_OK;
  if (works && mine == std::vector(16, std::string(kValueSize, 'm'))) ++sound_calls;
}

struct CallsWhenDestroyed {
  ~CallsWhenDestroyed() { call_the_library(); }
};

TEST(CApiAtExit, CallsWorkInExitHandlersAndStaticDestructors) {
  const TempDir dir;
  const auto program = [&] {
    sound_calls = 0;
    open_store(dir / "store");
    std::atexit(
        [] { std::_Exit(deltaleaf_close(store) == DELTALEAF_OK ? sound_calls.load() : 0); });
    std::atexit(call_the_library);
    static const CallsWhenDestroyed kStatic;
    call_the_library();
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(3), "");
}

TEST(CApiAtExit, CallsWorkInTheDestructorsOfAThread) {
  const TempDir dir;
  sound_calls = 0;
  open_store(dir / "store");
  pthread_key_t key{};
  ASSERT_EQ(pthread_key_create(&key, [](void*) { call_the_library(); }), 0);
  std::thread([&] {
    thread_local const CallsWhenDestroyed kEarlier;
    pthread_setspecific(key, &key);
    call_the_library();
  }).join();
  // This thread's first call comes when it is too late to register a destructor.
  std::thread([&] { pthread_setspecific(key, &key); }).join();
  EXPECT_EQ(sound_calls, 4);
  pthread_key_delete(key);
  EXPECT_EQ(deltaleaf_close(store), DELTALEAF_OK);
}

TEST(CApiOptions, TheFileModeAppliesToANewStoreUnderTheUmask) {
  const TempDir dir;
  const mode_t before = ::umask(022);
  deltaleaf_options options = deltaleaf_default_options();
  for (const auto& [asked, given] : {std::pair{0, 0644}, {0600, 0600}, {0666, 0644}}) {
    const std::filesystem::path path = dir / std::to_string(asked);
    options.file_mode = asked;
    EXPECT_EQ(deltaleaf_open(path.c_str(), &options, &store), DELTALEAF_OK);
    EXPECT_EQ(deltaleaf_close(store), DELTALEAF_OK);
    EXPECT_EQ(static_cast<int>(std::filesystem::status(path).permissions()), given);
  }
  options.file_mode = (std::uint64_t{1} << 32) + 0600;
  EXPECT_EQ(deltaleaf_open((dir / "bad").c_str(), &options, &store), DELTALEAF_INVALID_ARGUMENT);
  ::umask(before);
}

}  // namespace
}  // namespace deltaleaf::test
