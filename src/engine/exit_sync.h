#pragma once

#include <memory>

#include "engine/engine.h"

// A program that ends by exit(), or by returning from main(), may not have closed its stores. Their
// unsynced commits are then made durable.

namespace deltaleaf::internal {

void sync_at_exit(const std::shared_ptr<Engine>& engine);
void forget_at_exit(const Engine& engine) noexcept;

}  // namespace deltaleaf::internal
