"""The installed package agrees with its stubs, its manual and the library's headers."""

import ast
import re
from importlib import metadata, resources
from pathlib import Path

import deltaleaf
import pytest
from deltaleaf import _native, errors
from deltaleaf.emulator import DriveOptions, EmulatedDrive

CHECKOUT = Path(__file__).resolve().parents[3]
MANUAL = (CHECKOUT / "docs/python.md").read_text(encoding="utf-8")
SAMPLES = re.findall(r"^```python\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)


def test_the_manuals_samples_run_in_order(run_program):
    assert len(SAMPLES) > 5
    run_program("\n".join(SAMPLES))


def test_the_package_is_the_installed_wheel_and_loads_no_other_deltaleaf():
    files = {str(file) for file in metadata.files("deltaleaf")}
    assert {"deltaleaf/py.typed", "deltaleaf/_native.pyi"} <= files
    assert metadata.version("deltaleaf") == deltaleaf.__version__
    assert not Path(deltaleaf.__file__).is_relative_to(CHECKOUT / "bindings")
    assert "libdeltaleaf" not in Path("/proc/self/maps").read_text()


def public(names):
    return {name for name in names if not name.startswith("_")}


def test_the_stub_has_the_names_of_the_native_module():
    stub = ast.parse(resources.files("deltaleaf").joinpath("_native.pyi").read_text())
    defined = [node for node in stub.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    assert {"VERSION", *(node.name for node in defined)} == public(vars(_native))
    for node in defined:
        if isinstance(node, ast.ClassDef):
            methods = [item.name for item in node.body if isinstance(item, ast.FunctionDef)]
            assert public(methods) == public(vars(getattr(_native, node.name))), node.name


def test_every_error_code_of_the_library_has_an_exception():
    header = (CHECKOUT / "include/deltaleaf/status.h").read_text()
    assert set(re.findall(r"^  (\w+) = \d+,", header, re.MULTILINE)) == set(errors.BY_CODE)
    assert {error.__name__ for error in errors.BY_CODE.values()} <= set(deltaleaf.__all__)


@pytest.mark.parametrize(
    ("options", "take"),
    [
        (deltaleaf.Options, lambda **given: deltaleaf.open(EmulatedDrive(), **given)),
        (DriveOptions, EmulatedDrive),
    ],
)
def test_every_declared_option_is_read_and_checked(options, take):
    for name in options.__annotations__:
        with pytest.raises(TypeError, match=f"^{name} must be"):
            take(**{name: object()})
