"""Random operations in two namespaces, against a model simple enough to be plainly right."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import uuid4

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from kgmem import ConflictError, Message, NotFoundError, Session
from kgmem.lifecycle import restore
from tests.lifecycle.test_export import empty_beside, exported

SIDES, SESSIONS = st.sampled_from([0, 1]), st.sampled_from("ab")
CITIES = st.sampled_from([None, "Porto", "Oporto", "Ghent", "Oslo"])
PICK = st.integers(0, 50)


@dataclass
class Turn:
    id: str
    city: str | None
    at: datetime
    retracted: set = field(default_factory=set)  # of the cities that it has named
    is_corrected: bool = False

    def __post_init__(self):
        self.message = Message(id=self.id, text=self.text, at=self.at)  # as its source has it, uncorrected

    @property
    def text(self):
        return f"I live in {self.city}." if self.city else "Ilse says hello."


@dataclass
class Side:
    memory: object
    sessions: dict = field(default_factory=dict)
    merged: dict = field(default_factory=dict)

    @property
    def turns(self):
        return sorted((turn for turns in self.sessions.values() for turn in turns), key=lambda turn: turn.at)


class TwoNamespaces(RuleBasedStateMachine):
    def __init__(self, client):
        super().__init__()
        self.sides = [Side(client.for_namespace(f"model-{uuid4().hex}")) for _ in range(2)]
        self.numbers = count()
        self.restored = set()
        self.client = client

    def new_turn(self, city, day):
        number = next(self.numbers)
        return Turn(
            f"t{number}", city, datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=day, seconds=number)
        )

    @rule(side=SIDES, session=SESSIONS, city=CITIES, day=PICK)
    def add(self, side, session, city, day):
        turn = self.new_turn(city, day)
        self.sides[side].memory.add(turn.message, session_id=session)
        self.sides[side].sessions.setdefault(session, []).append(turn)
        self.compare(side)

    @rule(side=SIDES, city=CITIES, day=PICK, place=PICK, drop=st.booleans())
    def edit_an_imported_session(self, side, city, day, place, drop):
        turns = self.sides[side].sessions.setdefault("imported", [])
        place %= len(turns) + 1
        # An import cannot remove a corrected turn.
        while drop and place < len(turns) and turns[place].is_corrected:
            place += 1
        turns[place : place + drop] = [self.new_turn(city, day)]
        self.sides[side].memory.ingest(Session(id="imported", messages=[turn.message for turn in turns]))
        self.compare(side)

    @rule(side=SIDES, pick=PICK)
    def forget(self, side, pick):
        own = self.sides[side]
        if own.turns:
            turn = own.turns[pick % len(own.turns)]
            assert own.memory.forget(message_id=turn.id).messages == 1
            own.sessions = {id: [t for t in turns if t is not turn] for id, turns in own.sessions.items()}
            self.compare(side)

    @rule(side=SIDES, pick=PICK, city=CITIES)
    def update(self, side, pick, city):
        own = self.sides[side]
        if own.turns:
            turn = own.turns[pick % len(own.turns)]
            turn.is_corrected |= city != turn.city
            turn.city = city
            own.memory.update(turn.id, text=turn.text)
            self.compare(side)

    @rule(side=SIDES, names=st.permutations(["Porto", "Oporto"]))
    def merge_entities(self, side, names):
        own, (main, other) = self.sides[side], names
        try:
            own.memory.merge_entities(main, other)
        except NotFoundError:
            assert not {turn.city for turn in own.turns} & {main, other}
        else:
            own.merged = {other: main}
        self.compare(side)

    @rule(side=SIDES)
    def read_everything_again(self, side):
        self.sides[side].memory.extract(redo=True)
        self.compare(side)

    @rule(side=SIDES)
    def retract(self, side):
        own = self.sides[side]
        for fact in own.memory.facts(predicate="lives_in"):
            own.memory.retract(fact.id, reason="wrong")
            for turn in own.turns:
                if turn.id in fact.sources:
                    turn.retracted.add(turn.city)
            self.compare(side)

    @rule(side=SIDES)
    def export_erase_and_restore(self, side):
        memory = self.sides[side].memory
        memory.export(file := io.BytesIO())
        memory.forget(everything=True)
        memory.restore(io.BytesIO(file.getvalue()))
        self.compare(side)

    @rule(
        side=SIDES,
        pick=PICK,
        jobs=st.lists(st.sampled_from(["add", "update", "merge", "forget", "wipe", "restore"]), max_size=4),
    )
    def race_on_a_copy(self, side, pick, jobs):
        """No model can say who wins, but whatever comes of it must be whole and restorable."""
        export, copy = exported(self.sides[side].memory), empty_beside(self.client)
        work = {
            "add": lambda: copy.add(self.new_turn("Bath", pick).message, session_id="a"),
            "update": lambda: copy.update(f"t{pick % 4}", text="I live in Bath."),
            "merge": lambda: copy.merge_entities("Ghent", "Oslo"),
            "forget": lambda: copy.forget(session_id="ab"[pick % 2]),
            "wipe": lambda: copy.forget(everything=True),
            "restore": lambda: copy.restore(io.BytesIO(export)),
        }

        def attempt(job):
            with suppress(ConflictError, NotFoundError):
                work[job]()
            return exported(copy)

        with ThreadPoolExecutor(5) as pool:
            moments = list(pool.map(attempt, ["restore", *jobs]))
        for moment in moments:
            self.restore_once(moment)
        assert copy.status(check=True).problems == []
        self.assert_restores(copy)

    @invariant()
    def every_export_restores_to_an_equal_namespace(self):
        for own in self.sides:
            self.assert_restores(own.memory)

    def assert_restores(self, memory):
        if copy := self.restore_once(exported(memory)):
            every = {"include_retracted": True, "include_ended": True}
            assert (copy.messages(), copy.facts(**every)) == (memory.messages(), memory.facts(**every))

    def restore_once(self, export):
        if export in self.restored:
            return None
        self.restored.add(export)
        copy = empty_beside(self.client)
        copy.restore(io.BytesIO(export))
        assert exported(copy) == export
        return copy

    def compare(self, side):
        own = self.sides[side]
        stored = {s.id: [(m.id, m.text) for m in own.memory.messages(s.id)] for s in own.memory.sessions()}
        assert stored == {id: [(t.id, t.text) for t in turns] for id, turns in own.sessions.items() if turns}
        believed = []
        for turn in own.turns:
            if turn.city and turn.city not in turn.retracted:
                believed.append(own.merged.get(turn.city, turn.city))
        assert [fact.value for fact in own.memory.facts(predicate="lives_in")] == believed[-1:]

    def teardown(self):
        for side, own in enumerate(self.sides):
            self.compare(side)
            assert own.memory.status(check=True).problems == []
            hits = own.memory.recall("Ilse lives in Porto", scope="session", limit=100, min_score=0)
            assert {hit.id for hit in hits} == {turn.id for turn in own.turns}


@pytest.mark.slow
def test_random_operations_match_the_model(shared_client, monkeypatch):
    monkeypatch.setattr(restore, "BATCH_ITEMS", 2)
    run_state_machine_as_test(
        lambda: TwoNamespaces(shared_client), settings=settings(max_examples=6, stateful_step_count=20)
    )
