from kgmem.lifecycle.upgrade import STEPS
from kgmem.store import derived


def test_each_version_but_those_of_the_facts_and_the_readers_has_one_step():
    """A step with no version would run at every `extract`, and a version with no step never."""
    stepless = [derived.FACTS, derived.READERS]
    assert sorted(stepless + [step.version for step in STEPS]) == sorted(derived.CURRENT)
