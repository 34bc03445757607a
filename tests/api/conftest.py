import uuid

import pytest
from starlette.testclient import TestClient

from kgmem.interfaces.api.app import create_app
from kgmem.service.client import ServiceMemory
from tests.api.support import Caller


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def prompts():
    """All that the service's LLM was asked."""
    return []


@pytest.fixture(scope="session")
def service(server, prompts):
    def llm(messages):
        prompts.append(messages)
        return "Under the fern [m1]"

    with ServiceMemory(llm=llm, **server) as client:
        yield client


@pytest.fixture(scope="session")
def http(service):
    with TestClient(create_app(service.for_namespace("default"), rate=10_000)) as client:
        yield client


@pytest.fixture
def tenant():
    return f"api-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def caller(service, http, tenant):
    """Makes a key, by default for all of the tenant, and calls with it in the namespace TENANT/ana."""

    def make(permission="erase", scope=f"{tenant}/*", namespace=f"{tenant}/ana"):
        return Caller(http, service.keys.create(scope, permission, "tests")[0], namespace)

    return make


@pytest.fixture
def ana(caller):
    return caller()
