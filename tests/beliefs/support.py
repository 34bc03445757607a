"""An extractor that claims what a test spells out."""

from kgmem import Claim, Extraction, Memory


class Literal:
    """Reads "subject | predicate | value" as a typed fact, and any other line as the speaker's statement."""

    def __init__(self, **of_statements):
        self.of_statements = of_statements

    def extract(self, excerpt):
        return Extraction(claims=self.claims_in([excerpt]))

    def claims_in(self, excerpts):
        claims = []
        for excerpt in excerpts:
            for message in excerpt.messages:
                for line in message.text.splitlines():
                    claims.append(self._claim(line, message, message.speaker or excerpt.user_name))
        return claims

    def _claim(self, line, message, speaker):
        if " | " not in line:
            said = {"subject": speaker, "predicate": "statement", "value": line}
            return Claim(**said, sources=[message.id], **self.of_statements)
        said = dict(zip(("subject", "predicate", "value", "action"), line.split(" | "), strict=False))
        return Claim(**said, sources=[message.id])


def reading_literally(memory: Memory, **of_statements) -> Memory:
    """The same namespace and connection, with the literal extractor."""
    handle = memory.for_namespace(memory.namespace)
    handle._extractor = Literal(**of_statements)
    return handle
