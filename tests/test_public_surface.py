"""Programs rely on these names. Add to them; never take one away."""

import dataclasses

import kgmem

NAMES = """
LLM PREDICATES Answer AsyncMemory Claim Completion ConflictError Context Document Embedder Entity Excerpt
Explanation Extraction ExtractionReport Extractor Fact Forgotten Hit Hop InvalidInputError KgmemError
LLMExtractor Memory Message ModelError Neighbour NotFoundError Problem Progress Recall Report Session Status
Step Summary Timings UnavailableError Usage
"""
METHODS = """
add answer assert_fact close configure documents end_fact export extract facts for_namespace forget get
history ingest messages namespace namespaces neighbours profile recall reembed reinstate restore retract
sessions shared similar status
"""


def test_the_exported_names():
    assert kgmem.__all__ == NAMES.split()
    assert [name for name in dir(kgmem.Memory) if not name.startswith("_")] == METHODS.split()


def test_records_are_frozen_and_keyword_only():
    records = [value for name in kgmem.__all__ if dataclasses.is_dataclass(value := getattr(kgmem, name))]
    assert kgmem.Hit in records
    for record in records:
        assert record.__dataclass_params__.frozen, record
        assert all(field.kw_only for field in dataclasses.fields(record)), record
