"""No statement of a view may scan a label, which would read other namespaces too."""

import pytest

from tests.store.test_plans import scans, statements  # noqa: F401 - a fixture
from tests.support import servers


@pytest.mark.slow
def test_no_view_scans(demo, memory, explorer, server, statements):  # noqa: F811
    call = explorer(demo)
    hub = call("entities")["items"][0]["id"]
    explorer(memory)("profile")
    for action in ("profile", "beliefs", "sessions", "documents"):
        call(action)
    for action in ("entity_beliefs", "entity_mentions", "neighbourhood"):
        call(action, id=hub)
    call("item", id=demo.messages(last=1)[0].id)

    with servers.connect(server) as driver, driver.session() as session:
        plans = {}
        for text, (given, _) in list(statements.items()):
            plans[text] = list(scans(session.run(f"EXPLAIN {text}", given).consume().plan))
    assert len(plans) > 12
    assert {text: found for text, found in plans.items() if found} == {}
