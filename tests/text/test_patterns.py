import gc
import importlib
import pkgutil
import re

import kgmem
from kgmem.text.patterns import Deferred, deferred


def test_a_pattern_is_compiled_at_its_first_use_with_its_flags():
    deferred("(")
    assert deferred("a+", re.IGNORECASE).findall("bAab") == ["Aa"]


def test_every_deferred_pattern_compiles():
    for module in pkgutil.walk_packages(kgmem.__path__, "kgmem."):
        if not module.name.startswith(("kgmem.interfaces", "kgmem.__main__")):
            importlib.import_module(module.name)
    patterns = [each for each in gc.get_objects() if type(each) is Deferred]
    assert len(patterns) > 200
    assert all(each.groups >= 0 for each in patterns)
