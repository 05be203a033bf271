#include "scan.h"

#include <algorithm>
#include <array>
#include <vector>

#include "target.h"

namespace deltaleaf::python {
namespace {

// It reads ahead, because each release of the GIL may mean a wait of 5 ms for a busy thread. The
// first read takes one record and each later one twice as many, so a short scan wastes little.
class Scan {
 public:
  Scan(Target& target, std::uint32_t tree, nb::handle begin, nb::handle end, nb::handle prefix,
       bool reverse, bool with_values)
      : target_(target),
        target_object_(nb::find(target)),
        reverse_(reverse),
        with_values_(with_values) {
    KeyRange range = range_from(begin, end);
    cursor_ = target.cursor({{tree},
                             std::move(range.begin),
                             std::move(range.end),
                             string_unless_none(prefix, "prefix").value_or("")});
  }
  Scan(const Scan&) = delete;
  Scan& operator=(const Scan&) = delete;
  ~Scan() { destroy_without_gil(cursor_); }

  /// A key, or a pair of key and value. Null at the end.
  nb::object next() {
    if (!has_record()) return {};
    const Sizes sizes = sizes_[next_record_++];
    const std::string_view record = std::string_view(bytes_).substr(next_byte_);
    next_byte_ += sizes.key + sizes.value;
    nb::object key = bytes_of(record.substr(0, sizes.key));
    if (!with_values_) return key;
    const nb::object value = bytes_of(record.substr(sizes.key, sizes.value));
    return owned(PyTuple_Pack(2, key.ptr(), value.ptr()));
  }

  /// Passes over the records that are left.
  std::size_t count() {
    std::size_t records = 0;
    for (; has_record(); next_record_ = sizes_.size()) records += sizes_.size() - next_record_;
    return records;
  }

 private:
  static constexpr std::size_t kMostRecordsAhead = 1024;
  static constexpr std::size_t kEnoughBytesAhead = std::size_t{128} << 10;

  struct Sizes {
    std::size_t key;
    std::size_t value;
  };

  bool has_record() {
    if (is_busy_) fail(ErrorCode::locked, "the scan is in another call, and serves one at a time");
    if (has_finished_) return false;
    target_.check_usable(Access::read);
    if (next_record_ == sizes_.size() && cursor_) read_ahead();
    if (next_record_ < sizes_.size()) return true;
    // An error comes after the records that lay before it.
    check(status_);
    has_finished_ = true;
    return false;
  }

  void read_ahead() {
    const Occupied occupied(is_busy_);
    // A consumer such as list() runs no Python code that would notice Ctrl-C.
    run_signal_handlers();
    target_.run(Access::read, [&] { fill(); });
    // A transaction counts what it passes as read, and each step must see its latest writes.
    if (target_.serves_many_threads()) ahead_ = std::min(2 * ahead_, kMostRecordsAhead);
  }

  void fill() {
    bytes_.clear();
    sizes_.clear();
    next_record_ = next_byte_ = 0;
    while (sizes_.size() < ahead_ && bytes_.size() < kEnoughBytesAhead) {
      step();
      const std::string_view value = with_values_ ? cursor_->value() : std::string_view();
      if (!cursor_->valid()) {
        status_ = cursor_->status();
        // An open cursor holds device space, and the iterator may live on for long.
        cursor_.reset();
        return;
      }
      bytes_.append(cursor_->key()).append(value);
      sizes_.push_back({cursor_->key().size(), value.size()});
    }
  }

  void step() {
    if (std::exchange(has_started_, true)) return reverse_ ? cursor_->prev() : cursor_->next();
    return reverse_ ? cursor_->last() : cursor_->first();
  }

  Target& target_;
  nb::object target_object_;
  bool reverse_;
  bool with_values_;
  // The GIL guards this flag, and whoever has set it owns all the members below.
  bool is_busy_ = false;
  bool has_started_ = false;
  bool has_finished_ = false;
  std::optional<Cursor> cursor_;
  Status status_;
  std::size_t ahead_ = 1;
  std::string bytes_;
  std::vector<Sizes> sizes_;
  std::size_t next_record_ = 0;
  std::size_t next_byte_ = 0;
};

// As a slot it can end the loop without a C++ exception, which would cost more than a short scan.
PyObject* next_of_scan(PyObject* self) {
  return translating_errors<PyObject*>(
      nullptr, [&] { return nb::cast<Scan&>(nb::handle(self)).next().release().ptr(); });
}

}  // namespace

void bind_scan(nb::module_& module) {
  static std::array<PyType_Slot, 3> slots{{{Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                                           {Py_tp_iternext, reinterpret_cast<void*>(next_of_scan)},
                                           {}}};
  const auto any = nb::arg().none();
  nb::class_<Scan>(module, "Scan", nb::type_slots(slots.data()))
      .def(nb::init<Target&, std::uint32_t, nb::handle, nb::handle, nb::handle, bool, bool>(),
           nb::arg(), any, any, any, any, any, any)
      .def("count", &Scan::count);
}

}  // namespace deltaleaf::python
