#pragma once

#include <gtest/gtest.h>

#include <exception>
#include <string_view>

namespace deltaleaf::bench::drive {

inline testing::AssertionResult says(std::string_view text, std::string_view words) {
  if (text.find(words) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it says: " << text;
}

template <class Action>
testing::AssertionResult throws(Action action, std::string_view words) {
  try {
    action();
  } catch (const std::exception& error) {
    return says(error.what(), words);
  }
  return testing::AssertionFailure() << "it succeeded";
}

}  // namespace deltaleaf::bench::drive
