"""No rule is passed over for a phrase that it could match."""

from re import _parser

import pytest

from kgmem.extract.rules.table import OPENER_LETTERS, RULES, rules_for


def openers(items, so_far=""):
    """Every way that a parsed pattern can begin."""
    if len(so_far) == OPENER_LETTERS or so_far.endswith(" ") or not items:
        return {so_far}
    (operator, argument), *rest = items
    match str(operator):
        case "LITERAL":
            return openers(rest, so_far + chr(argument))
        case "BRANCH":
            ways = argument[1]
        case "IN":
            ways = [[member] for member in argument]
        case "SUBPATTERN":
            ways = [argument[3]]
        case "MAX_REPEAT" if argument[:2] == (0, 1):
            ways = [argument[2], []]
        case "ASSERT" | "ASSERT_NOT" | "AT":
            ways = [[]]
        case _:
            pytest.fail(f"After {so_far!r} comes {operator}, and not a letter.")
    return {opener for way in ways for opener in openers([*way, *rest], so_far)}


def test_each_rule_is_tried_for_every_word_that_can_open_it():
    for rule in RULES:
        for opener in openers(list(_parser.parse(rule.pattern.pattern))):
            assert rule in rules_for(opener), (rule.predicate, opener)
            assert rule in rules_for(opener.upper())


def test_most_rules_are_not_tried():
    assert 0 < len(rules_for("moved to Lisbon")) < len(RULES) / 10
    assert rules_for("") == rules_for("(moved)") == ()
