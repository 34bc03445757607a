"""Real Neo4j servers for tests: a container where Docker answers, else a local server."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import neo4j
import pytest

from kgmem.server import LocalServer
from kgmem.server.distribution import NEO4J, Distribution

# A test's server is short-lived: optimising and verifying its code would cost more than the tests.
QUICK = ("-XX:TieredStopAtLevel=1", "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote")
WITHOUT_BROWSER = {"server.http.enabled": "false"}
CURRENT = replace(NEO4J, java_options=QUICK)


def long_term_support():
    """Neo4j 5.26, which needs Java 17 or 21 and so cannot use the Java that kgmem installs."""
    java_home = os.environ.get("JAVA_HOME")
    java = (java_home and shutil.which("java", path=Path(java_home, "bin"))) or shutil.which("java")
    return Distribution(
        version="5.26.30",
        jars=Path(__file__).with_name("neo4j-5.26.30.jars"),
        main_class="org.neo4j.server.CommunityEntryPoint",
        java=Path(java) if java else None,
        java_options=QUICK,
    )


@cache
def docker_answers():
    # Not through the docker package, which leaves a socket open when no engine is there.
    try:
        return subprocess.run(["docker", "ps", "--quiet"], capture_output=True, timeout=5).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


@contextmanager
def container(distribution):
    from testcontainers.community.neo4j import Neo4jContainer

    auth = ("neo4j", "only-for-tests")
    box = Neo4jContainer(f"neo4j:{distribution.version}-community", username=auth[0], password=auth[1])
    reporting = ["dbms.usage_report.enabled", "client.allow_telemetry", "server.bolt.telemetry.enabled"]
    for key, value in {**dict.fromkeys(reporting, "false"), **distribution.settings}.items():
        box.with_env("NEO4J_" + key.replace("_", "__").replace(".", "_"), value)
    with box:
        yield {"uri": box.get_connection_url(), "auth": auth}


@contextmanager
def local(distribution, home):
    """The server is left running for other workers, and stops by itself if none comes."""
    if distribution.version != NEO4J.version and distribution.java is None:
        pytest.fail(f"Neo4j {distribution.version} needs Java 17 or 21 on PATH or in JAVA_HOME.")
    settings = {**distribution.settings, **WITHOUT_BROWSER}
    server = LocalServer(home, distribution=replace(distribution, settings=settings))
    lease = server.acquire()
    try:
        yield {"uri": lease.address.uri, "auth": (lease.address.username, lease.address.password)}
    finally:
        lease.release()


def remove_all(folder):
    """Stops the servers whose homes are in a folder, and deletes it."""
    for home in folder.iterdir():
        LocalServer(home).stop()
    shutil.rmtree(folder, ignore_errors=True)


def connect(server):
    return neo4j.GraphDatabase.driver(server["uri"], auth=server["auth"], notifications_min_severity="OFF")


def wipe(server):
    """Removes all data, constraints and indexes, but for the lookup indexes of a new database."""
    with connect(server) as driver, driver.session() as session:
        for name in session.run("SHOW CONSTRAINTS YIELD name").value():
            session.run(f"DROP CONSTRAINT `{name}` IF EXISTS").consume()
        for name in session.run("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name").value():
            session.run(f"DROP INDEX `{name}` IF EXISTS").consume()
        session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS").consume()
