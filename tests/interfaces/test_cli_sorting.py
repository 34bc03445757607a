"""`--per-user`, `--per-project` and `--project`."""

import json

from kgmem.interfaces.agent.opt_out import MARKER
from kgmem.interfaces.agent.projects import project_of
from tests.formats import moved
from tests.formats.logs import code_log, exchange, header, rollout, user
from tests.support.chats import saved


def test_each_user_gets_a_namespace(bare, pointed_at_server, memory, tmp_path):
    results = [
        moved.memory("m1", "Lives in Oslo"),
        moved.memory("m2", "Lives in Rome", user="bo"),
        moved.memory("m3", "Replies are short", user=None, agent_id="max"),
        moved.memory("m4", "Of nobody", user=None, run_id="r"),
    ]
    path = saved(tmp_path / "mem0.json", json.dumps({"results": results}))
    saved(tmp_path / "zep.json", json.dumps([moved.episode("p1", "The manual.", group="bo", source="text")]))
    prefix = f"{memory.namespace}/"
    assert "--per-user" in bare.error("ingest", path, "-n", prefix)
    for written in (["m1", "m2", "p1", "m3"], []):
        report = bare.json("ingest", tmp_path, "--per-user", "-n", prefix, code=3)
        assert (report["ids"], report["removed"]) == (written, 0)
        assert report["namespaces"] == [prefix + name for name in ("ana", "bo", "agent-max")]
        assert "names no user" in report["rejected"][0]["reason"]
    assert [fact.value for fact in memory.for_namespace(prefix + "bo").facts()] == ["Rome"]


def test_a_history_is_sorted_by_project_and_found_from_its_folder(
    bare, pointed_at_server, memory, tmp_path, monkeypatch
):
    shop, blog, secret, logs = (tmp_path / name for name in ("shop", "blog", "secret", "logs"))
    for folder in (shop / ".git", shop / "src", blog, secret, logs):
        folder.mkdir(parents=True)
    (secret / MARKER).touch()
    for name, folder in (("s1", shop / "src"), ("s2", secret), ("s3", ".")):
        said = user("a", None, f"Run the tests with make check-{name}.", cwd=str(folder))
        saved(logs / f"{name}.jsonl", code_log(said, session=name))
    saved(logs / "r.jsonl", rollout(header("r", cwd=str(blog)), *exchange("Run the tests with npm test.")))
    saved(logs / "notes.md", "Of no project.")

    monkeypatch.chdir(shop)
    report = bare.json("ingest", logs, "--per-project")
    assert report["namespaces"] == [project_of(blog).namespace, project_of(shop).namespace]
    assert len(report["passed_over"]) == 3
    ours = memory.for_namespace(project_of(shop).namespace)
    assert [session.metadata for session in ours.sessions()] == [{"cwd": str(shop / "src"), "branch": "main"}]
    assert bare.json("ingest", logs / "s1.jsonl", "--project")["ids"] == []
    found = bare("recall", "How do I run the tests?", "--project").stdout
    assert ("check-s1" in found, "npm" in found) == (True, False)
    assert "--namespace" in bare.error("recall", "tests", "--project", "-n", "x")
    assert "--namespace" in bare.error("ingest", logs, "--per-project", "-n", "x")

    monkeypatch.chdir(secret)
    assert "opted out" in bare.error("mcp", "--project")
    assert bare.json("recall", "tests", "--project")["hits"] == []
