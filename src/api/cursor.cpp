#include "deltaleaf/cursor.h"

#include "api/cursor_state.h"

namespace deltaleaf {
Cursor::Cursor(std::unique_ptr<internal::CursorState> state) : state_(std::move(state)) {}

Cursor::Cursor(Cursor&& other) noexcept
    : state_(std::move(other.state_)), record_(std::exchange(other.record_, {})) {}

Cursor& Cursor::operator=(Cursor&& other) noexcept {
  Cursor taken(std::move(other));
  std::swap(state_, taken.state_);
  std::swap(record_, taken.record_);
  return *this;
}

Cursor::~Cursor() {
  // Its memory goes back under a lock, which a forked child may never get.
  if (state_ && state_->in_forked_child()) static_cast<void>(state_.release());
}

void Cursor::seek(std::string_view key) {
  if (state_) state_->seek(key, record_);
}

void Cursor::seek_for_prev(std::string_view key) {
  if (state_) state_->seek_for_prev(key, record_);
}

void Cursor::first() {
  if (state_) state_->seek(std::nullopt, record_);
}

void Cursor::last() {
  if (state_) state_->seek_for_prev(std::nullopt, record_);
}

void Cursor::next() {
  if (record_.valid && !state_->try_step(record_)) state_->move(true, record_);
}

void Cursor::prev() {
  if (record_.valid) state_->move(false, record_);
}

void Cursor::load_value() const { state_->load_value(record_); }

std::optional<TimePoint> Cursor::expires_at() const {
  if (!record_.valid || state_->expiry() == internal::kNever) return std::nullopt;
  return internal::point_of(state_->expiry());
}

Status Cursor::status() const {
  return state_ ? state_->status() : Status(internal::closed_error());
}

}  // namespace deltaleaf
