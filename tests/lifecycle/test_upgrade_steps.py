from kgmem.lifecycle.upgrade import STEPS
from kgmem.store import derived


def test_each_version_but_that_of_the_facts_has_one_step():
    """A step with no version would run at every `extract`, and a version with no step never."""
    assert sorted([derived.FACTS, *(step.version for step in STEPS)]) == sorted(derived.CURRENT)
