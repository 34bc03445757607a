"""What a table's cells say of who wrote each row, where no header says it outright."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from kgmem.formats.fields import plain, role_of
from kgmem.formats.speakers import is_party, may_be_name, names_a_thing
from kgmem.text.english import is_common

_SENT = re.compile(
    r"sent|send|outgoing|outbound|outbox|gesendet|ausgehend|envoyée?s?|sortant|enviad[oa]s?|saliente"
    r"|inviat[oi]|verzonden|uitgaand|sendt|skickat|wysłane|исходящ\w+|отправлен\w*"
)
_RECEIVED = re.compile(
    r"received|incoming|inbound|inbox|empfangen|eingehend|reçue?s?|entrante?|recibid[oa]s?|recebid[oa]s?"
    r"|ricevut[oi]|ontvangen|inkomend|mottatt|modtaget|mottaget|odebrane|входящ\w+|получен\w*"
)
# These tell a direction only under a header that may hold one: IN is a country too.
_VAGUE = {"in": False, "out": True, "draft": True, "failed": True, "queued": True}
_KINDS = re.compile(r"(?:msg|message|sms)?(?:type?|tipo|kind|folder|box|dir|inout|io)")
_ANDROID_TYPES = {"1": False, **dict.fromkeys("23456", True)}
BOOLEANS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_FROM_ME = re.compile(r"(?:is)?(?:(?:sent)?(?:from|by)me|outgoing)|is(?:sent|sender|me|mine|self)")
_FROM_USER = re.compile(r"(?:is|isfrom|from)(?:user|human|customer)")
_FROM_ASSISTANT = re.compile(r"(?:is|isfrom|from)(?:bot|ai|assistant|agent)")
ADDRESSES = "address phonenumber phone number mobile"
# In a phone's export these name the other party, whoever wrote the message.
OTHER_PARTY = ("name", "contact", "contactname", "displayname", "fullname", "person", *ADDRESSES.split())

# Headers that name whoever wrote the row, whatever the cells hold.
_SENDERS = re.compile(
    r".*(?:(?:ed|en|nt|id)by|from|user|sender|author|speaker|caller|phone|(?:phone|mobile|from)number|e?mail)"
    r"(?:name|address)?|(?:first|given|last|family|sur|real|your|customer|client|member|contact)name|contact"
    r"|by|uid|party|actor|afzender|remitente|remetente|mittente|expéditeur|autore?|auteur|sprecher|nom|nombre"
)
# English words for people. Under one, cells that look like names are taken to be names.
_PEOPLE = re.compile(
    r".*(?:er|or|ee|ist|ant|[^m]ent|ian|staff|voice)(?:name)?|(?:col|column|field|unnamed)\d*"
)
# These head people as often as they head apps and places.
_ORIGINS = re.compile(
    r"(?:message|msg)?(?:source|src|origin|side|whose|account|login|alias|identity|profile|persona|entity"
    r"|individual|people|lead|rep|talent|cast|label|signature|signed|attribution)(?:name)?"
)
_THINGS = re.compile(
    r".*(?:weather|folder|colou?r|order|browser|server|chapter|restaurant|event|recipient|receiver|city|country"
    r"|id|url|metadata)|to|cc|at"
)
_APPS = re.compile(
    r"android|api|chrome|discord|facebook|gmail|google|instagram|ios|kindle|outlook|reddit|safari|siri|skype"
    r"|sms|telegram|twitter|whatsapp|wikipedia|windows|youtube",
    re.IGNORECASE,
)
_CONTACT = re.compile(r"@\w.*|\+\d[\d ()-]{5,}|\S+@\S+\.\w+")
_LABEL = re.compile(r"([^:\n]{1,40}): ")


def is_outgoing(column: str, cell: str) -> bool | None:
    """Whether a cell says that the phone's owner wrote its row. None if it says neither."""
    value = plain(cell)
    if _FROM_ME.fullmatch(plain(column)):
        return BOOLEANS.get(value)
    if plain(column) == "type" and value in _ANDROID_TYPES:
        return _ANDROID_TYPES[value]
    return _VAGUE.get(value, _stated_direction(cell))


def _stated_direction(cell: str) -> bool | None:
    """As "Sent", "SMS Received" and "outbound-api" state one."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", cell[:100]).lower())
    if len(words) > 2:
        return None
    for word in words:
        if _SENT.fullmatch(word):
            return True
        if _RECEIVED.fullmatch(word):
            return False
    return None


def may_head_directions(column: str) -> bool:
    header = plain(column)
    return header == "direction" or bool(_FROM_ME.fullmatch(header) or _KINDS.fullmatch(header))


def gives_direction(column: str, cells: Collection[str], *, text_column: str, has_speaker: bool) -> bool:
    """Whether the column tells what was sent from what was received."""
    header, values = plain(column), set(map(plain, cells))
    if header == "direction" or _FROM_ME.fullmatch(header):
        return True
    if "status" in header:  # its "sent" and "received" tell of delivery
        return False
    if header == "type" and plain(text_column) == "body" and values <= _ANDROID_TYPES.keys():
        return True
    unknown = [cell for cell in cells if is_outgoing(column, cell) is None]
    if len(unknown) > 2:
        return False
    stated = set(map(_stated_direction, cells))
    if _KINDS.fullmatch(header):
        return bool(stated - {None}) or (has_speaker and values <= {"in", "out"})
    return stated in ({True}, {False}) or {True, False} <= stated


def role_in(column: str, cell: str) -> str:
    """The cell, or the role that it stands for under a header such as `is_bot`."""
    is_set = BOOLEANS.get(plain(cell))
    if is_set is None or not _is_role_flag(column):
        return cell
    if is_set == bool(_FROM_USER.fullmatch(plain(column))):
        return "user"
    return "assistant"


def gives_role(column: str, cells: Collection[str], *, has_speaker: bool) -> bool:
    """It must show both sides: a column of "System" and "AI" is a list of topics."""
    if _is_role_flag(column) and not has_speaker and set(map(plain, cells)) <= BOOLEANS.keys():
        return True
    roles = set(map(role_of, cells))
    return None not in roles and {"user", "assistant"} <= roles


def _is_role_flag(column: str) -> bool:
    return bool(_FROM_USER.fullmatch(plain(column)) or _FROM_ASSISTANT.fullmatch(plain(column)))


def is_senders_header(column: str) -> bool:
    return bool(_SENDERS.fullmatch(plain(column)))


def may_name_speakers(column: str, cells: Collection[str]) -> bool:
    """A diary's `activity`, `room` or `hotel` does not, however short its words."""
    header = plain(column)
    if is_senders_header(column):
        return True
    if _THINGS.fullmatch(header):
        return False
    if not {"me", "you", "assistant", "bot"}.isdisjoint(map(plain, cells)):
        return True
    if _ORIGINS.fullmatch(header):
        return 2 * sum(map(_is_a_persons_name, cells)) >= len(cells) > 0
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)
    words = re.findall(r"[^\W\d_]+", spaced.lower())
    is_english = all(map(is_common, words))
    if is_english and not (_PEOPLE.fullmatch(header) or is_party(spaced)):
        return False
    return 2 * sum(map(_looks_like_a_name, cells)) > len(cells)


def _looks_like_a_name(cell: str) -> bool:
    if _CONTACT.fullmatch(cell):
        return True
    is_word = re.fullmatch(r"[^\W\d][\w'’-]*(?:[., ]{1,2}[\w'’-]+){0,3}\.?", cell) and "." not in cell[-5:-2]
    return bool(is_word) and cell.lower() not in BOOLEANS and not names_a_thing(cell)


def _is_a_persons_name(cell: str) -> bool:
    """Ana, bo and Mark Hill may be, and iPhone, SMS and Twitter are not."""
    if _CONTACT.fullmatch(cell):
        return True
    is_styled = cell.isupper() or re.match(r"[A-Z]?[a-z]+[A-Z]|.*[\d_]", cell)
    return _looks_like_a_name(cell) and not is_styled and not _APPS.fullmatch(cell)


def open_with_names(texts: Sequence[str]) -> bool:
    """Whether nearly all are like "Ana: I live in Oslo", and people take turns."""
    names = []
    for text in texts:
        label = _LABEL.match(text)
        if label and may_be_name(label[1]) and not names_a_thing(label[1]):
            names.append(label[1])
    return len(names) >= 0.8 * len(texts) and 1 < len(set(names)) < len(names)
