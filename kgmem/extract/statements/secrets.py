"""Tells whether some words may give away a password, a PIN, a code or a card. In doubt, they do."""

import re

from kgmem.formats.secrets import MASK, mask
from kgmem.text.patterns import deferred


def _pattern(source: str) -> re.Pattern[str]:
    return deferred(source, re.IGNORECASE)


_SECRET = (
    r"(?:pass ?(?:words?|codes?|phrases?|keys?)|p[a@]s?s?w[o0]?r?d|p/?wd?|(?<!hair )(?<!rolling )pins?|cvv2?"
    r"|cvc|m?pin ?(?:code|number|no)|mpin|puk|otp|ssn|iban|(?<!teaching )credentials?|creds"
    r"|(?:social security|national insurance|card|routing|account|passport|atm|security) number"
    r"|(?:digits|numbers?) on the back|(?:wi-?fi|network|router)\b.{0,40}\bkey"
    r"|(?:door|gate|alarm|access|entry|security|lock|unlock|safe|garage|keypad|building|verification|2fa"
    r"|recovery|backup|one-time|wi-?fi|box) (?:codes?|combination|combo)"
    r"|(?:api|secret|private|access|wi-?fi|licen[cs]e|encryption) (?:key|token)s?|(?:seed|recovery) phrase"
    r"|(?:security|secret) (?:answer|word|question)|memorable word|maiden name"
    r"|login (?:for|to|on) (?:\w+ ){1,3}is|pass(?= \S*[a-z]\d)"
    r"|(?:(?<!bus )(?<!season )(?<!rail )(?<!ski )(?<!gym )pass|login|secret(?! is (?:that|to)\b)|token)"
    r"(?= is\b|:))"
)
_NAMES_SECRET = _pattern(rf"\b{_SECRET}\b")
# Talk about a secret that leaves no room for the secret itself.
_HARMLESS = _pattern(
    rf"\b(?:forg[eo]t\w*|lost|reset\w*|chang\w+|rotat\w+|remember|shar\w+|reus\w+) (?:\w+ ){{0,3}}{_SECRET}"
    rf"(?=$|[.!?]| (?:again|twice|every|last|this|yesterday|today|\w+ times|all the|so|a lot|with|monthly)\b)"
    rf"|\b{_SECRET} (?:manager|resets?|policy|hashing|rotation|field|login)\b"
    r"|\b(?:we|i|always|to|please|never) pin (?!is\b)|^pin (?:all|every|the|exact)\b"
    # A rule about secrets: "never log passwords or tokens", "always hash passwords".
    rf"|\b(?:never|don['’]?t|do not|no|stop|avoid|always(?= \w+ \w+s\b))"
    rf" (?:(?!as |is )\w+,? ){{0,4}}?{_SECRET}"
    rf"(?:(?:,| or| and) (?:\w+ )?{_SECRET})*"
    r"(?=$|[.!]| (?:or|and|in|into|anywhere|when|before)\b|(?<=s)[ ,](?!are))"
    r"|\b(?:enamel|bowling|safety|metal|titanium) pins?\b|\bpins and needles\b"
    r"|\bpins? in my (?:left |right )?(?:ankle|leg|hip|knee|wrist|arm|elbow|shoulder|foot)\b"
    # How secrets in general are handled: "we store API keys in Vault".
    r"|\b(?:keeps?|stores?|hash(?:es)?) (?:all )?(?:my |our |the )?(?:passwords|api keys|credentials)"
    r" (?:in|with) (?:an? |the )?(?:1password|bitwarden|lastpass|keepass\w*|vault|argon2\w*|bcrypt|scrypt)\b"
    r"|\buses? passkeys\b"
)
_GIVING = _pattern(r"\b(?:it['’]?s|(?:it|one) (?:is|was|to)|chose|picked|went with)\b|[\"“`:=]")
_LOCKED = _pattern(
    r"\b(?:(?<!zip )(?<!post )(?<!postal )(?<!area )(?<!error )(?<!status )(?<!exit )codes?|combination|combo"
    r"|keypad"
    r"|(?:pad|un)?lock(?:s|box)?|key ?(?:safe|box)|(?:the|my|our) safe|alarm(?! goes off)|door|gate|wi-?fi"
    r"|(?:log|sign)(?:s|ged|ed)? ?(?:in|on)(?:to)?|get into"
    r"|typ(?:e|ing)(?: in)?(?= [a-z]+\d)|(?:root|admin) (?:account|user)|for everything"
    r"|token|(?:credit|debit|bank|my) card|visa(?! (?:runs out|expires))|mastercard|amex)\b"
)
# Digits that are no year, price, time or quantity, or a word that mixes letters and digits.
_CODE = _pattern(
    r"(?<!\bin )(?<!since )(?<![$£€\d,.:-])\b\d(?:[ -]?\d){3,}+\b(?![,.:]\d| (?:lines|points|miles|times))"
    r"|\b[a-z]{3,}+[-_!@#]?\d{2,}|\b[a-z]++\d++[a-z]+\w{3}|\b[a-z]\d{4}"
    r"|\b(?:(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)\b[ ,-]*){4}"
)
_CREDENTIAL = _pattern(
    r"\b(?:pass(?!port)\w*|p/?wd?|m?pin(?:s|code)?|puk|cv[vc]|card|atm|ssn|secret|token|key)\b"
    r"|(?:\d[ -]?){13}"
)
_LONG_NUMBER = deferred(r"(?<![\d+])\d(?:[ .-]?\d){12,18}(?!\d)")
_ALWAYS_SECRET = _pattern(
    r"\b\d{4}(?:[ -]\d{4}){3}\b|\b\d{3}-\d{2}-\d{4}\b|://[^\s/:]+:[^\s/@]+@|\b\w*(?:pass\w*|secret|token|key)=\S"
    r"|\b(?:code|combination|combo) (?:for|to|on|of) (?:\w+ ){1,4}is\b"
    r"|\b(?:log|sign) ?in (?:with|as) \S+ (?:and|/) "
    r"|(?<!\S)(?=\S{0,30}[a-z]{2})(?=\S{0,30}\d)\w+[#!$%*&^]+\w"  # letters, digits and symbols together
)


def reveals_secret(text: str, before: str = "") -> bool:
    """The words `before` may be the ones that name it: "I changed my PIN. I went with 4417"."""
    if MASK in mask(text)[0] or _ALWAYS_SECRET.search(text):
        return True
    if any(_is_card_number(number) for number in _LONG_NUMBER.findall(text)):
        return True
    if _NAMES_SECRET.search(_HARMLESS.sub("", text)):
        return True
    if _NAMES_SECRET.search(f"{before} {text}"):
        return bool(_CODE.search(text) or _GIVING.search(text))
    return bool(_LOCKED.search(text) and _CODE.search(text))


def reveals_credential(text: str) -> bool:
    """The part of that which no fact of any kind may hold. A typed fact may have a door's code."""
    return _CREDENTIAL.search(text) is not None and reveals_secret(text)


def _is_card_number(number: str) -> bool:
    """Luhn's check, which nine other long numbers in ten fail."""
    total = 0
    for place, digit in enumerate(reversed(re.sub(r"\D", "", number))):
        total += sum(divmod(int(digit) * (1 + place % 2), 10))
    return total % 10 == 0
