#include "target.h"

#include <nanobind/stl/optional.h>

#include <cstdint>

#include "keywords.h"

namespace deltaleaf::python {
namespace {

// The signature that Target::put and Target::merge share.
using WriteValue = void (Target::*)(Tree, std::string_view, std::string_view, const WriteTerms&);

template <WriteValue write>
void write_value(Target& target, std::uint32_t tree, nb::handle key, nb::handle value,
                 std::int64_t ttl_ms, std::optional<std::int64_t> expires_at_ms, nb::handle sync) {
  WriteTerms terms{{std::chrono::milliseconds(ttl_ms)}, flag_from(sync, "sync")};
  if (expires_at_ms) terms.expiry.expires_at = TimePoint(std::chrono::milliseconds(*expires_at_ms));
  const Bytes key_bytes(key, "a key");
  (target.*write)({tree}, key_bytes, Bytes(value, "a value"), terms);
}

// Whether the key is there, and when it expires. Only a cursor can tell the second.
nb::tuple expiry_of(Target& target, std::uint32_t tree, nb::handle key) {
  const std::string wanted = string_from(key, "a key");
  std::optional<Cursor> cursor = target.cursor({{tree}, wanted, wanted + '\0'});
  bool found = false;
  std::optional<std::int64_t> milliseconds;
  target.run(Access::read, [&] {
    Cursor moved = *std::exchange(cursor, std::nullopt);
    moved.first();
    check(moved.status());
    found = moved.valid();
    if (const auto point = moved.expires_at()) milliseconds = point->time_since_epoch().count();
  });
  return nb::make_tuple(found, milliseconds);
}

}  // namespace

bool Target::get(Tree, std::string_view, std::string&) { refuse_to("read"); }
Cursor Target::cursor(const CursorOptions&) { refuse_to("read"); }
void Target::put(Tree, std::string_view, std::string_view, const WriteTerms&) { refuse_to("put"); }
void Target::merge(Tree, std::string_view, std::string_view, const WriteTerms&) {
  refuse_to("merge");
}
void Target::remove(Tree, std::string_view, const WriteTerms&) { refuse_to("remove"); }
void Target::remove_range(Tree, const KeyRange&) { refuse_to("remove"); }
void Target::commit() { refuse_to("commit"); }

void Target::mark_closed() {
  if (is_busy_) refuse_use();
  is_closed_ = true;
}

void Target::refuse_use() const {
  const std::string subject = std::string("the ") + noun_;
  if (is_busy_) fail(ErrorCode::locked, subject + " is in another call, and serves one at a time");
  fail(ErrorCode::closed, store_.is_closed_ ? "the store is closed" : subject + " has ended");
}

void Target::refuse_to(const char* verb) const {
  fail(ErrorCode::invalid_argument, std::string("a ") + noun_ + " cannot " + verb);
}

KeyRange range_from(nb::handle begin, nb::handle end) {
  return {string_unless_none(begin, "begin").value_or(""), string_unless_none(end, "end")};
}

void bind_target(nb::module_& module) {
  // None must get as far as our own checks, whose messages name the argument.
  const auto any = nb::arg().none();
  nb::class_<Target>(module, "Target")
      .def(
          "open_tree",
          [](Target& target, nb::handle name) {
            return target.open_tree(text_from(name, "a tree's name")).id;
          },
          any)
      .def("expiry_of", expiry_of, any, any)
      .def("put", write_value<&Target::put>, any, any, any, any, any, any)
      .def("merge", write_value<&Target::merge>, any, any, any, any, any, any)
      .def(
          "remove",
          [](Target& target, std::uint32_t tree, nb::handle key, nb::handle sync) {
            target.remove({tree}, Bytes(key, "a key"), {.sync = flag_from(sync, "sync")});
          },
          any, any, any)
      .def(
          "remove_range",
          [](Target& target, std::uint32_t tree, nb::handle begin, nb::handle end) {
            target.remove_range({tree}, range_from(begin, end));
          },
          any, any, any)
      .def("commit", &Target::commit)
      .def("close", &Target::close)
      .def_prop_ro("closed", &Target::is_closed);
}

}  // namespace deltaleaf::python
