"""The default extractor, which needs no LLM: typed facts from the rules, and statements for the rest."""

import logging
from collections import defaultdict
from collections.abc import Iterable

from kgmem.beliefs.predicates import STATEMENT
from kgmem.extract.rules import RuleExtractor
from kgmem.extract.statements import statement_claims
from kgmem.extract.statements.model import Model, fitted_model
from kgmem.extract.statements.secrets import reveals_secret
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Claim, Excerpt, Extraction

_log = logging.getLogger("kgmem")


class LocalExtractor:
    name = "rules"

    def __init__(self, pipeline: Pipeline, model: Model | None = None) -> None:
        self._rules = RuleExtractor(pipeline)
        self._model = model

    def extract(self, excerpt: Excerpt, /) -> Extraction:
        return Extraction(claims=self.claims_in([excerpt]))

    def claims_in(self, excerpts: Iterable[Excerpt]) -> list[Claim]:
        """Read excerpts that are stored together, so that a later one can end what an earlier one said."""
        excerpts = list(excerpts)
        claims = []
        typed: dict[str, list[Claim]] = defaultdict(list)
        for claim in self._rules.claims_in(excerpts):
            if claim.predicate == STATEMENT and reveals_secret(claim.value):
                continue  # the rules quote standing instructions: "Always log in with the PIN 4417"
            claims.append(claim)
            for source in claim.sources:
                typed[source].append(claim)
        for excerpt in excerpts:
            try:
                claims += statement_claims(excerpt, typed, self._model or fitted_model())
            except Exception:  # noqa: BLE001 (the messages are not stored yet, and must not be lost)
                _log.exception("Could not read the statements of session %r.", excerpt.session_id)
        return claims
