// These types use Python's C API and not nanobind, for two reasons. They are the hot path, and a
// slot is reached with no dispatch at all. And a class cannot derive from both a nanobind class and
// collections.abc.Mapping, since their metaclasses conflict.

#include "subscripts.h"

#include <array>

#include "target.h"

namespace deltaleaf::python {
namespace {

// One tree of one Target. Both are set when it is made, and never change.
struct TreeHandle {
  PyObject base;
  PyObject* target_object;
  Target* target;
  Tree tree;
};

TreeHandle& handle_of(PyObject* self) { return *reinterpret_cast<TreeHandle*>(self); }

PyObject* new_handle(PyTypeObject* type, PyObject* arguments, PyObject*) {
  PyObject* object = nullptr;
  unsigned tree = 0;
  Target* target = nullptr;
  if (PyArg_ParseTuple(arguments, "OI", &object, &tree) == 0 ||
      !nb::try_cast(nb::handle(object), target) || target == nullptr) {
    return PyErr_Format(PyExc_TypeError, "a %s comes from deltaleaf.open() or an open store",
                        type->tp_name);
  }
  PyObject* self = type->tp_alloc(type, 0);
  if (self == nullptr) return nullptr;
  handle_of(self).target_object = Py_NewRef(object);
  handle_of(self).target = target;
  handle_of(self).tree = {tree};
  return self;
}

void destroy_handle(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_DECREF(handle_of(self).target_object);
  type->tp_free(self);
  Py_DECREF(type);
}

// Null if the key is missing.
nb::object look_up(PyObject* self, PyObject* key) {
  constexpr std::size_t kLargestKeptBuffer = std::size_t{64} << 10;
  // With a buffer that stays, a cached read allocates only its result.
  thread_local std::string buffer;
  std::string& value = buffer;
  const TreeHandle& handle = handle_of(self);
  if (!handle.target->get(handle.tree, Bytes(key, "a key"), value)) return {};
  nb::object found = bytes_of(value);
  if (value.capacity() > kLargestKeptBuffer) std::string().swap(value);
  return found;
}

PyObject* get_item(PyObject* self, PyObject* key) {
  return translating_errors<PyObject*>(nullptr, [&] {
    nb::object value = look_up(self, key);
    if (!value.is_valid()) PyErr_SetObject(PyExc_KeyError, key);
    return value.release().ptr();
  });
}

int contains(PyObject* self, PyObject* key) {
  return translating_errors(-1, [&] { return look_up(self, key).is_valid() ? 1 : 0; });
}

PyObject* get_or_default(PyObject* self, PyObject* const* arguments, Py_ssize_t positional,
                         PyObject* names) {
  const bool names_default =
      names != nullptr && PyTuple_GET_SIZE(names) == 1 &&
      PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "default") == 0;
  const Py_ssize_t count = positional + (names_default ? 1 : 0);
  if (positional == 0 || count > 2 || (names != nullptr && !names_default)) {
    return PyErr_Format(PyExc_TypeError, "get() takes a key, and may take a default");
  }
  return translating_errors<PyObject*>(nullptr, [&] {
    nb::object value = look_up(self, arguments[0]);
    return value.is_valid() ? value.release().ptr()
                            : Py_NewRef(count == 2 ? arguments[1] : Py_None);
  });
}

// `del` shares the slot, and comes without a value. Whether it reads first is up to the subclass.
int set_item(PyObject* self, PyObject* key, PyObject* value) {
  return translating_errors(-1, [&] {
    if (value == nullptr) {
      call_python(nb::getattr(self, "_delete"), {key});
      return 0;
    }
    const TreeHandle& handle = handle_of(self);
    const Bytes key_bytes(key, "a key");
    handle.target->put(handle.tree, key_bytes, Bytes(value, "a value"), {});
    return 0;
  });
}

template <class Function>
PyType_Slot slot(int id, Function* pointer) {
  return {id, reinterpret_cast<void*>(pointer)};
}

nb::object make_type(const char* name, nb::handle base, std::array<PyType_Slot, 4> slots) {
  PyType_Spec spec{name, sizeof(TreeHandle), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                   slots.data()};
  return owned(PyType_FromSpecWithBases(&spec, base.ptr()));
}

}  // namespace

void bind_subscripts(nb::module_& module) {
  static std::array<PyMethodDef, 2> methods{
      {{"get", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(get_or_default)),
        METH_FASTCALL | METH_KEYWORDS,
        "get($self, key, /, default=None)\n--\n\nThe key's value, or `default` if it is missing."},
       {}}};
  const nb::object handle =
      make_type("deltaleaf._native.TreeHandle", {},
                {slot(Py_tp_new, new_handle), slot(Py_tp_dealloc, destroy_handle)});
  module.attr("TreeHandle") = handle;
  module.attr("Lookups") =
      make_type("deltaleaf._native.Lookups", handle,
                {slot(Py_mp_subscript, get_item), slot(Py_sq_contains, contains),
                 slot(Py_tp_methods, methods.data())});
  module.attr("Assignments") =
      make_type("deltaleaf._native.Assignments", handle, {slot(Py_mp_ass_subscript, set_item)});
}

}  // namespace deltaleaf::python
