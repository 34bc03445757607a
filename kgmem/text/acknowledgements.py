"""Turns that say only that something was heard."""

from kgmem.text.patterns import deferred

_LONGEST = 120  # characters

_HEARD = (
    r"understood|(?:duly )?noted|acknowledged|got it|gotcha|roger(?: that)?|copy that|i see|i understand"
    r"|(?:that )?makes sense|good to know|(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot)?"
    r"(?: for (?:letting me know|telling me|sharing|the (?:update|context|heads.up)))?"
    r"|you(?:'re| are) welcome|no problem|my pleasure"
)
# From a person these may be the answer to a question. "Yes" and "no" may be anyone's.
_OBLIGING = (
    r"ok(?:ay)?|sure(?: thing)?|al(?:l )?right|of course|great|perfect|sounds good|(?:all )?done|will do"
    r"|on it|(?:happy|glad) to help|(?:is there )?anything else|let me know if you need anything(?: else)?"
    r"|i(?:'ll| will) (?:remember(?: that| this| it)?|do (?:that|so)|(?:keep|bear) (?:that|this|it) in mind)"
    r"(?: from now on| going forward)?"
)
_ANYONES = deferred(rf"[\W_]*+(?:(?:{_HEARD})\b[\W_]*+)+")
_ASSISTANTS = deferred(rf"[\W_]*+(?:(?:{_HEARD}|{_OBLIGING})\b[\W_]*+)+")


def is_acknowledgement(text: str, role: str) -> bool:
    if len(text) > _LONGEST:
        return False
    pattern = _ASSISTANTS if role == "assistant" else _ANYONES
    return pattern.fullmatch(text.lower().replace("’", "'")) is not None
