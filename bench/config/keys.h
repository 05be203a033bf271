#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "config/draft.h"

namespace deltaleaf::bench {

/// One setting: a flag and a job file key alike.
struct Key {
  enum class Form {
    list,  ///< Commas sweep it.
    text,  ///< Taken whole.
    flag,  ///< On the command line it takes no value.
  };

  std::string name;
  /// What --help shows for the value.
  std::string value_name;
  std::string help;
  /// Throws if the value is bad.
  std::function<void(Draft&, std::string_view value)> apply;
  Form form = Form::list;
  /// The engine families that it is for, or none for all.
  std::set<std::string> families{};
  /// The heading in --help.
  std::string group{};

  /// Whether it concerns the whole invocation rather than one job.
  [[nodiscard]] bool for_suite() const { return group == "Output"; }
};

const std::vector<Key>& all_keys();

/// One of all_keys(), or an `ENGINE.OPTION`. Otherwise it throws.
Key find_key(std::string_view name);

}  // namespace deltaleaf::bench
