#pragma once

#include <cstdint>

/// Replaces operator new in the program that links it.
namespace deltaleaf::test::failing_new {

/// Fails the nth counted allocation from now, and with `and_later` every one after it.
void arm(std::int64_t nth, bool and_later);
/// Returns whether an allocation failed since arm().
bool disarm();

/// While it lives, it says whether this thread's allocations count. Without one, they do.
class Counting {
 public:
  explicit Counting(bool counts);
  Counting(const Counting&) = delete;
  Counting& operator=(const Counting&) = delete;
  ~Counting();

 private:
  bool before_;
};

}  // namespace deltaleaf::test::failing_new
