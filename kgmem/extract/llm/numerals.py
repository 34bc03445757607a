"""Numbers as people write them, so that a model's 12 is found in "twelve" and its 1200 in "1,200"."""

import re

_ENGLISH = """
zero one,first,once two,second,twice,both three,third four,fourth five,fifth six,sixth seven,seventh
eight,eighth nine,ninth ten,tenth eleven twelve,dozen thirteen fourteen fifteen sixteen seventeen eighteen
nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_MULTIPLIERS = {"hundred": 100, "k": 10**3, "grand": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6}
# From two to twelve, without accents. Larger numbers are mostly typed as digits.
_OTHER_LANGUAGES = """
zwei drei vier funf sechs sieben acht neun zehn elf zwolf
twee drie vier vijf zes zeven acht negen tien elf twaalf
deux trois quatre cinq six sept huit neuf dix onze douze
dos tres cuatro cinco seis siete ocho nueve diez once doce
dois,duas tres quatro cinco seis sete oito nove dez onze doze
due tre quattro cinque sei sette otto nove dieci undici dodici
dwa,dwie,dwoje trzy,troje cztery piec szesc siedem osiem dziewiec dziesiec jedenascie dwanascie
два,две,двое три,трое четыре пять шесть семь восемь девять десять одиннадцать двенадцать
二,两 三 四 五 六 七 八 九 十 十一 十二
"""


def _table(rows: list[str], first: int, step: int = 1) -> dict[str, int]:
    table: dict[str, int] = {}
    for row in rows:
        for place, spellings in enumerate(row.split()):
            table |= dict.fromkeys(spellings.split(","), first + place * step)
    return table


_IN_ENGLISH = _table([_ENGLISH], 0) | _table([_TENS], 20, step=10)
_IN_ANY_LANGUAGE = _IN_ENGLISH | _table(_OTHER_LANGUAGES.splitlines(), 2)


def readings(token: str, *, foreign: bool = False) -> set[str]:
    """The numbers that a token may stand for: "1.200" is one thing in London and another in Berlin."""
    if not token[0].isdecimal():
        spelled = _IN_ANY_LANGUAGE if foreign else _IN_ENGLISH
        return {str(spelled[token])} if token in spelled else set()
    found = {token}
    if re.fullmatch(r"\d{1,3}([.,]\d{3})+", token):
        found.add(re.sub("[.,]", "", token))
    elif re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+", token):
        found.add(token.replace(",", ""))
    elif re.fullmatch(r"\d+,\d\d?", token):
        found.add(token.replace(",", "."))
    elif re.fullmatch(r"0\d", token):
        found.add(token[1])
    return found


def joint_readings(first: str, second: str) -> set[str]:
    """The number that two tokens make together, as in "7.5k", "two hundred" and "forty-two"."""
    found = set()
    for reading in readings(first):
        if not re.fullmatch(r"\d{1,9}(\.\d{1,3})?", reading):
            continue
        if second in _MULTIPLIERS:
            found.add(str(round(float(reading) * _MULTIPLIERS[second])))
        elif first in _TENS.split() and _IN_ENGLISH.get(second, 10) < 10:
            found.add(str(int(reading) + _IN_ENGLISH[second]))
    return found
