"""What is always there must cost the same among 30,000 beliefs as among ten."""

from tests.store.test_plans import scans, statements  # noqa: F401 (a fixture)
from tests.support import servers


def shelves_read(plan):
    if "subject_key" in plan["args"].get("Details", "") and "Seek" in plan["operatorType"]:
        yield plan["rows"]
    for child in plan.get("children", ()):
        yield from shelves_read(child)


def test_the_profile_is_read_from_the_top_of_an_index(memory, server, statements):  # noqa: F811
    memory.add(
        ["Always answer in metric.", *(f"I keep my ledger {n} in the attic." for n in range(60))],
        session_id="s",
    )
    statements.clear()
    memory.context("hi", max_tokens=200)
    memory.for_namespace(memory.namespace + "-empty").context("hi")
    memory.context("hi", max_tokens=200)

    with servers.connect(server) as driver, driver.session() as session:
        plans = [
            session.run(f"PROFILE {text}", given).consume().profile
            for text, (given, _) in [*statements.items()]
        ]
    assert len(memory.facts()) > 60
    assert not [scan for plan in plans for scan in scans(plan)]
    assert 0 < sum(rows for plan in plans for rows in shelves_read(plan)) < 60
