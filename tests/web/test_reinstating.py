"""Saying which of a retraction and an ending is undone."""

import pytest

from kgmem import ConflictError, InvalidInputError


def test_undoing_a_retraction_twice_leaves_the_ending(memory, explorer):
    car = memory.assert_fact("Ana", "owns", "a Volvo", valid_from="2020-01-01")
    ended = memory.end_fact(car.id, at="2021-01-01")
    memory.retract(car.id, reason="A typo")
    with pytest.raises(ConflictError, match="is retracted"):
        memory.reinstate(car.id, undo="ending")
    with pytest.raises(InvalidInputError, match="undo must be"):
        memory.reinstate(car.id, undo="both")

    call = explorer(memory)
    for _ in range(2):
        call("reinstate", id=car.id, undo="retraction")
        assert memory.get(car.id) == ended
    for _ in range(2):
        assert memory.reinstate(car.id, undo="ending") == car
