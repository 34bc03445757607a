"""Every route of the OpenAPI description, with each kind of key."""

import json
import re
from dataclasses import replace

import pytest

from tests.api.support import checked

SECRET = "The vault's code word is marzipan. I live in Tromsø."
PREFIX = "/v1/namespaces/{namespace}/"
PERMISSIONS = ["read", "write", "erase"]
# What each operation needs, and a request for it. MESSAGE and FACT stand for ids. `forget` comes last.
CALLS = {
    "recall": ("read", {"json": {"query": "What is the code word?", "explain": True}}),
    "context": ("read", {"json": {"messages": "What is the code word?"}}),
    "profile": ("read", {}),
    "facts": ("read", {}),
    "history": ("read", {"params": {"fact_id": "FACT"}}),
    "sessions": ("read", {}),
    "messages": ("read", {"params": {"session_id": "chat"}}),
    "export": ("read", {}),
    "status": ("read", {}),
    "answer": ("write", {"json": {"question": "What is the code word?"}}),
    "add": ("write", {"json": {"messages": "Hello.", "session_id": "chat"}}),
    "ingest": ("write", {"files": {"file": ("notes.md", b"# Bins\n\nThey go out on Monday.")}}),
    "assert_fact": (
        "write",
        {"json": {"subject": "I", "predicate": "p", "value": 1, "sources": ["MESSAGE"]}},
    ),
    "retract": ("write", {"json": {"fact_id": "FACT", "reason": "wrong"}}),
    "update": ("erase", {"json": {"id": "MESSAGE", "text": "Nothing."}}),
    "forget": ("erase", {"json": {"session_id": "chat"}}),
}


@pytest.fixture(scope="module")
def description(http):
    return http.get("/openapi.json").json()


@pytest.fixture(scope="module")
def operations(description):
    found = {}
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            found[operation["operationId"]] = method, path
    return found


@pytest.fixture
def walk(operations):
    def walk(caller, report, names=CALLS, **more):
        for name in names:
            (method, path), request = operations[name], CALLS[name][1]
            if "files" not in request:
                text = json.dumps(request).replace("MESSAGE", report["ids"][0])
                request = json.loads(text.replace("FACT", report["facts"][0]))
            if more:
                request["json"] |= more
            yield name, caller.send(method, path.removeprefix(PREFIX), **request)

    return walk


def stored(caller):
    return caller.send("GET", "export").text


def test_the_walk_leaves_no_route_out(operations):
    assert set(operations) == {*CALLS, "health", "metrics"}


def test_only_health_and_the_description_need_no_key(http, operations, service, ana):
    revoked, _ = service.keys.create("*", "erase")
    service.keys.revoke(revoked)
    wrong = [
        "",
        "Bearer",
        "Bearer x",
        f"Basic {ana.key}",
        f"Bearer {ana.key[:-8]}00000000",
        f"Bearer {revoked}",
    ]
    for method, path in [*operations.values(), ("post", "/mcp"), ("get", "/docs")]:
        for header in wrong:
            reply = http.request(method, path.format(namespace="a"), headers={"Authorization": header})
            checked(reply, 200 if path == "/health" else 401)


def test_no_route_reaches_or_reveals_another_namespace(caller, walk, tenant, prompts, description):
    owner = caller(scope=f"{tenant}-corp/bo", namespace=f"{tenant}-corp/bo")
    report = owner.add(SECRET)
    before = stored(owner)
    prompts.clear()
    shares = []
    for name, schema in description["components"]["schemas"].items():
        if "shared" in schema.get("properties", ()):
            shares.append(name.removesuffix("Request").lower())
    assert sorted(shares) == ["answer", "context", "recall"]

    for outsider in (caller(), caller(scope=f"{tenant}-corp/b", namespace=f"{tenant}-corp/b")):
        refusals = set()
        for namespace in (owner.namespace, owner.namespace.replace("/", "%2F"), f"{tenant}-none", "*"):
            refusals |= {checked(reply, 403) for _, reply in walk(outsider.at(namespace), report)}
            replies = walk(outsider, report, shares, shared=[outsider.namespace, namespace])
            refusals |= {checked(reply, 403) for _, reply in replies}
            refusals.add(checked(outsider.at(namespace).rpc("tools/list"), 403))
            query = {"namespace": outsider.namespace, "shared": namespace}
            refusals.add(checked(outsider.rpc("tools/list", query), 403))
        assert len(refusals) == 1  # so none tells a namespace that exists from one that does not

    # Inside the pattern these are only names, and the other's ids mean nothing there.
    outsider = caller(namespace=f"{tenant}/..%2F{tenant}-corp%2Fbo")
    for name, reply in walk(outsider, report):
        assert reply.status_code in (200, 404), name
        assert not re.search("marzipan|Troms", reply.text), name
    assert tenant not in outsider.http.get("/metrics", headers=outsider.headers).text
    assert "marzipan" not in str(prompts)
    assert stored(owner) == before
    assert "marzipan" in before


@pytest.mark.parametrize("permission", PERMISSIONS)
def test_a_key_may_do_what_its_permission_says_and_no_more(permission, caller, ana, walk, prompts):
    report, holder = ana.add(SECRET), caller(permission)
    before = stored(ana)
    prompts.clear()
    for name, reply in walk(holder, report):
        allowed = PERMISSIONS.index(permission) >= PERMISSIONS.index(CALLS[name][0])
        assert reply.status_code == (200 if allowed else 403), (name, reply.text)
    holder.post("recall", 403 if permission == "read" else 200, query="code word", expand=True)
    assert (prompts == []) == (stored(ana) == before) == (permission == "read")
    assert ("marzipan" in stored(ana)) == (permission != "erase")


def test_no_request_can_name_a_path_a_model_or_an_address(description, ana, walk, tmp_path):
    names = set()
    for name, schema in description["components"]["schemas"].items():
        if name.endswith("Request"):
            assert schema["additionalProperties"] is False
            names |= set(schema["properties"])
    for methods in description["paths"].values():
        for operation in methods.values():
            names |= {parameter["name"] for parameter in operation.get("parameters", ())}
    dangerous = "path|source$|folder|home|ur[il]|host|base|llm|model|embedder|extractor|ranking|prune"
    assert {"query", "file", "subject"} <= names
    assert [name for name in names if re.search(dangerous, name)] == []

    report = ana.add(SECRET)
    with_bodies = [name for name, (_, request) in CALLS.items() if "json" in request]
    for _, reply in walk(ana, report, with_bodies, llm="another"):
        assert "llm" in checked(reply, 422)

    (private := tmp_path / "private.md").write_text("# Private\n\nRhubarb.")
    ana.upload(str(private).encode(), name=str(private))
    checked(ana.send("POST", "ingest", data={"file": str(private)}), 422)
    assert "Rhubarb" not in stored(ana)
    assert private.read_text().endswith("Rhubarb.")
    assert not re.search("bolt|127.0.0.1|/", json.dumps(ana.get("status") | {"namespace": ""}))


def test_shared_namespaces_inside_the_key_are_read(ana, tenant):
    ana.at(f"{tenant}/handbook").upload(b"# Returns\n\nUnworn boots may be returned within 30 days.")
    [hit] = ana.post("recall", query="Can boots be returned?", shared=[f"{tenant}/handbook"])["hits"]
    assert hit["namespace"] == f"{tenant}/handbook"


def test_a_key_outlasts_its_namespace_but_not_its_revocation(caller, tenant, service, cypher):
    own = caller(scope=tenant, namespace=tenant)
    own.add("Hello.")
    own.post("forget", everything=True)
    assert own.texts() == []
    [row] = cypher("MATCH (k:KgmemApiKey {scope: $scope}) RETURN properties(k) AS key", scope=tenant)
    assert own.key.rpartition("_")[2] not in str(row)

    key = service.keys.verified(own.key)
    service.keys.revoke(key.id)
    own.get("status", 401)
    service.keys.add([replace(key, scope="*")])  # as an older backup would
    own.get("status", 401)
