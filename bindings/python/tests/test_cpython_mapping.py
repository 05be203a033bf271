"""CPython's own tests of the mapping protocol, unchanged.

They use keys and values of any type, so the mappings here translate those to bytes where they enter
and leave. Everything else, such as pop, update, clear, len and the views, is the package's own.
"""

import pickle

import deltaleaf
from deltaleaf import _native
from deltaleaf.emulator import EmulatedDrive
from test import mapping_tests

# Values are stored as their place in this list, since one test changes a value that it has stored.
VALUES = []


def stored_key(key):
    return pickle.dumps(key)


def stored_value(value):
    VALUES.append(value)
    return deltaleaf.encode_int(len(VALUES) - 1)


def given_value(stored):
    return VALUES[deltaleaf.decode_int(stored)]


class WritesAnyType:
    def __setitem__(self, key, value):
        super().__setitem__(stored_key(key), stored_value(value))

    def __delitem__(self, key):
        super().__delitem__(stored_key(key))


class AnyTypeBatch(WritesAnyType, deltaleaf.Batch):
    pass


class AnyType(WritesAnyType):
    def __getitem__(self, key):
        return given_value(super().__getitem__(stored_key(key)))

    def __contains__(self, key):
        return super().__contains__(stored_key(key))

    def get(self, key, default=None):
        stored = super().get(stored_key(key))
        return default if stored is None else given_value(stored)

    def scan(self):
        return ((pickle.loads(key), given_value(value)) for key, value in super().scan())

    def scan_keys(self):
        return map(pickle.loads, super().scan_keys())

    # The tests make mappings as one makes a dict, where a program calls deltaleaf.open().

    def __new__(cls, **records):
        store = deltaleaf.open(EmulatedDrive(codec="none"), sync=False)
        target = cls.target_in(store)
        self = super().__new__(cls, target, 0)
        super(AnyType, self).__init__(target, 0)
        return self

    def __init__(self, **records):
        self.update(records)

    @classmethod
    def fromkeys(cls, keys, value=None):
        made = cls()
        for key in keys:
            made[key] = value
        return made

    def copy(self):
        made = type(self)()
        made.update(self)
        return made


class AnyTypeStore(AnyType, deltaleaf.Store):
    @staticmethod
    def target_in(store):
        return store._target

    def batch(self):
        return AnyTypeBatch(_native.Batch(self._target, None), self._tree)


class AnyTypeTransaction(AnyType, deltaleaf.Transaction):
    @staticmethod
    def target_in(store):
        return store.transaction()._target


# TestMappingProtocol includes BasicTestMappingProtocol. The third class is for hash tables alone.


class TestStore(mapping_tests.TestMappingProtocol):
    type2test = AnyTypeStore


class TestTransaction(mapping_tests.TestMappingProtocol):
    type2test = AnyTypeTransaction
