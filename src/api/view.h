#pragma once

#include <memory>
#include <optional>

#include "engine/engine.h"
#include "tree/read/catalog.h"

namespace deltaleaf::internal {

/// An open snapshot. It keeps the engine's parts alive, though not its device or its budget.
class View {
 public:
  explicit View(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {
    // A lock that another thread held at the fork is held for good in the child.
    if (!engine_->state().in_forked_child()) {
      registration_ = new (&storage_) Timeline::Registration(engine_->timeline());
    }
  }
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  ~View() {
    if (!engine_->state().in_forked_child()) registration_->~Registration();
  }

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] TreeSettings& settings() const { return engine_->settings(); }
  [[nodiscard]] Reader& reader() const { return engine_->reader(); }
  [[nodiscard]] const Moment& moment() const {
    return registration_ != nullptr ? registration_->moment() : unreadable_;
  }

  [[nodiscard]] RecordKey key_of(Tree tree, std::string_view key) const {
    return {engine_->storage().geometry, tree, key};
  }

  template <class Outcome>
  [[nodiscard]] Outcome review(Outcome outcome) const {
    return engine_->review(std::move(outcome));
  }

  /// `key` is a stored key of the tree.
  Result<bool> get(Tree tree, std::string_view key, std::string& value) const {
    const Stopwatch timed(engine_->state().monitor.gets);
    return review(find(tree, key, value));
  }
  /// The same, as a part of another call.
  Result<bool> find(Tree tree, std::string_view key, std::string& value) const {
    const Result<bool> hidden = is_hidden(reader(), moment(), tree);
    if (!hidden || *hidden) return hidden ? Result<bool>(false) : hidden;
    const Result<Reader::Found> found = reader().get(moment(), key, value);
    DELTALEAF_TRY(found);
    return *found == Reader::Found::yes;
  }

 private:
  std::shared_ptr<Engine> engine_;
  const Moment unreadable_{Sequence::none};
  Timeline::Registration* registration_ = nullptr;
  alignas(Timeline::Registration) std::array<std::byte, sizeof(Timeline::Registration)> storage_;
};

}  // namespace deltaleaf::internal
