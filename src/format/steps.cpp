#include "format/steps.h"

#include <array>

namespace deltaleaf::internal {

namespace {

// An item is a varint of 8 × its length plus its code, and its bytes. A step is one item, after
// those of its times.
enum class Code : std::uint8_t {
  put,
  operand,
  large_put,
  large_operand,
  other,
  spilled,
  until,
  at
};

static_assert(static_cast<int>(Code::put) == static_cast<int>(Step::Type::put) &&
              static_cast<int>(Code::operand) == static_cast<int>(Step::Type::operand));

constexpr std::size_t kTimeSize = 6;
constexpr char kRangeMark = 'r';
constexpr char kLoggedAgainMark = 'a';

char* store_header(char* to, Code code, std::size_t length) {
  return store_varint(to, length << 3 | static_cast<std::size_t>(code));
}

char* store_time(char* to, Code code, Time time) {
  return copy_bytes(store_header(to, code, kTimeSize), bytes_of(time).substr(0, kTimeSize));
}

char* store_step_header(char* to, const Step& step) {
  if (step.until != kNever) to = store_time(to, Code::until, step.until);
  if (step.at != 0) to = store_time(to, Code::at, step.at);
  const std::size_t size = step.bytes.size();
  switch (step.type) {
    case Step::Type::put:
      return store_header(to, step.is_large ? Code::large_put : Code::put, size);
    case Step::Type::operand:
      return store_header(to, step.is_large ? Code::large_operand : Code::operand, size);
    case Step::Type::remove: return store_header(to, Code::other, 0);
    case Step::Type::spilled: return store_header(to, Code::spilled, size);
    case Step::Type::remove_range:
      return store(store_header(to, Code::other, size + 1), kRangeMark);
    case Step::Type::logged_again: break;
  }
  return store(store_header(to, Code::other, size + 1), kLoggedAgainMark);
}

bool decode_other(Step& step) {
  step.type = Step::Type::remove;
  if (step.bytes.empty()) return true;
  const char mark = step.bytes.front();
  step.bytes.remove_prefix(1);
  step.type = mark == kRangeMark ? Step::Type::remove_range : Step::Type::logged_again;
  return mark == kRangeMark || (mark == kLoggedAgainMark && step.bytes.size() >= sizeof(Sequence));
}

}  // namespace

char* store_step(char* to, const Step& step) {
  return copy_bytes(store_step_header(to, step), step.bytes);
}

void append_step(std::string& steps, const Step& step) {
  std::array<char, kMaxStepHeaderSize + kMaxVarintSize> header;
  steps.append(header.data(), store_step_header(header.data(), step)).append(step.bytes);
}

bool StepReader::read_rest(std::uint64_t header, Step& step) {
  step = {};
  for (; in_.ok(); header = in_.varint()) {
    const auto code = static_cast<Code>(header & 7);
    step.bytes = in_.bytes(header >> 3);
    if (code == Code::until || code == Code::at) {
      if (step.bytes.size() != kTimeSize) break;
      Time& time = code == Code::until ? step.until : step.at;
      time = 0;
      std::memcpy(&time, step.bytes.data(), kTimeSize);
      continue;
    }
    if (code == Code::other) {
      if (!decode_other(step)) break;
      return in_.ok();
    }
    step.type = code == Code::spilled                          ? Step::Type::spilled
                : code == Code::put || code == Code::large_put ? Step::Type::put
                                                               : Step::Type::operand;
    step.is_large = code != Code::put && code != Code::operand;
    if (step.is_large && !value_suits(Kind::put_large, step.bytes)) break;
    return in_.ok();
  }
  in_.fail();
  return false;
}

bool steps_suit(std::string_view steps) {
  StepReader reader(steps);
  bool is_first = true;
  for (Step step; reader.next(step); is_first = false) {
    if (step.type > Step::Type::spilled || !(is_first || step.is_open())) return false;
  }
  return reader.ok() && !steps.empty();
}

Outcome outcome_of(std::string_view steps) {
  Outcome outcome;
  StepReader reader(steps);
  std::string_view rest = steps;
  for (Step step; reader.next(step);) {
    if (step.type == Step::Type::remove) {
      outcome = {};
    } else if (!step.is_open() || !outcome.exists_at(step.at)) {
      outcome = {rest, step.until};
    }
    rest = {step.bytes.data() + step.bytes.size(), steps.data() + steps.size()};
  }
  return outcome;
}

bool StepStack::put_under(const Record& older) {
  ++deltas_;
  prepend(older.value);
  if (older.kind != Kind::steps) {
    std::array<char, kMaxStepHeaderSize + kMaxVarintSize> header;
    prepend({header.data(), store_step_header(header.data(), first_step(older))});
  }
  is_closed_ = !is_open(older);
  return !is_closed_;
}

void StepStack::prepend(std::string_view bytes) {
  if (bytes.size() > first_) {
    const std::size_t more = bytes.size() + bytes_.size();
    bytes_.insert(0, more, '\0');
    first_ += more;
  }
  first_ -= bytes.size();
  copy_bytes(bytes_.data() + first_, bytes);
}

}  // namespace deltaleaf::internal
