#pragma once

#include <filesystem>
#include <memory>

#include "db/engine.h"
#include "deltaleaf/reports.h"

// The calls that work on a whole store. Db documents them, and each has a file of its own.

namespace deltaleaf::internal {

Status backup(const std::shared_ptr<Engine>& engine, const std::filesystem::path& copy,
              const Progress& progress);
Status backup(const std::shared_ptr<Engine>& engine, std::shared_ptr<Device> copy,
              const Progress& progress);
Status compact(Engine& engine, const Progress& progress);
Status shrink(Engine& engine, const Progress& progress);
Status verify(Engine& engine, VerifyReport& report, const Progress& progress);
Result<ExtentReport> inspect(Engine& engine, Tree tree, std::string_view key);

}  // namespace deltaleaf::internal
