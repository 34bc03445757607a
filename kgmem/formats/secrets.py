"""Masks the well-known shapes of API keys and private keys, and passwords in connection strings."""

import re

MASK = "[secret]"

_TOKENS = (
    ("sk-", r"(?:ant|proj|svcacct|admin|or|lf)-[\w-]{20,}"),  # Anthropic, OpenAI, OpenRouter, Langfuse
    ("sk-", r"[A-Za-z0-9]{20,}[\w-]*"),  # OpenAI's older keys, DeepSeek
    ("sk_", r"(?:live|test)_[A-Za-z0-9]{16,}"),  # Stripe
    ("rk_", r"(?:live|test)_[A-Za-z0-9]{16,}"),
    ("whsec_", r"[A-Za-z0-9]{24,}"),
    ("gh", r"[pousr]_[A-Za-z0-9]{30,}"),  # GitHub
    ("github_pat_", r"\w{40,}"),
    ("glpat-", r"[\w-]{20,}"),  # GitLab
    ("AKIA", r"[A-Z0-9]{16}\b"),  # AWS
    ("ASIA", r"(?=[A-Z]{0,15}\d)[A-Z0-9]{16}\b"),
    ("AIza", r"[\w-]{35,}"),  # Google
    ("GOCSPX-", r"[\w-]{24,}"),
    ("ya29.", r"[\w-]{30,}"),
    ("xox", r"[abeprs]-\d[A-Za-z0-9-]{10,}"),  # Slack
    ("xapp-", r"\d-[A-Za-z0-9-]{20,}"),
    ("hooks.slack.com/services/", r"T\w+/B\w+/\w{20,}"),
    ("hf_", r"[A-Za-z0-9]{30,}"),  # Hugging Face
    ("gsk_", r"[A-Za-z0-9]{40,}"),  # Groq
    ("xai-", r"[A-Za-z0-9]{40,}"),
    ("pplx-", r"[A-Za-z0-9]{40,}"),  # Perplexity
    ("r8_", r"[A-Za-z0-9]{35,}"),  # Replicate
    ("npm_", r"[A-Za-z0-9]{36,}"),
    ("pypi-", r"AgE[\w-]{40,}"),
    ("dop_v1_", r"[a-f0-9]{64}"),  # DigitalOcean
    ("shpat_", r"[a-fA-F0-9]{32}"),  # Shopify
    ("SG.", r"[\w-]{20,24}\.[\w-]{40,}"),  # SendGrid
    ("eyJ", r"[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{10,}"),  # JSON Web Tokens
)

# In a tool call's arguments a line break is spelled \n. A key whose end was cut off is masked too.
_BREAK = r"(?:[\s>]|\\+[nr])"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rf"(?:{_BREAK}*+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}}){{0,4}}"
    rf"(?:{_BREAK}*+[A-Za-z0-9+/=]{{16,}}+)++"
    rf"(?:(?:{_BREAK}*+[A-Za-z0-9+/=]++){{0,2}}{_BREAK}*+"
    r"-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?"
)
# An AWS secret has no prefix, so it is known by its label, which stays.
_AWS_SECRET = re.compile(r"""(secret_?access_?key[\\"' ]{0,3}[:=][\\"' ]{0,3})[A-Za-z0-9/+]{40}""", re.I)


def _token(prefix: str, rest: str) -> str:
    """A key opens a word. That is checked after its prefix, so that `re` can skip to the prefixes."""
    start = re.escape(prefix)
    return rf"{start}(?:(?<![A-Za-z0-9_-]{start})|(?<=\\[nt]{start})){rest}"


_SECRET = re.compile("|".join([_PRIVATE_KEY, *(_token(*token) for token in _TOKENS)]), re.ASCII)


_IN_URL = r"""[^\s/?#"<>`\\]"""
_VALUE = r"""(?P<password>[^\s&;"'<>`\\]{1,200}(?<![.,)]))"""
_DATABASE = r"(?:postgres|mysql|mariadb|mongodb|redis|amqp|neo4j|bolt|mssql)[\w+]{0,20}"
# A password is known by what stands `before` it. A pattern is only tried on text that holds one of its cues.
_PASSWORDS = (
    (  # scheme://user:password@host. People leave @ and # unescaped, so the last @ ends it.
        ("://", ":\\/\\/"),
        rf"(?P<before>:(?://|\\/\\/)(?:(?!:){_IN_URL}){{0,100}}+:)"
        rf"(?P<password>(?!\d{{1,5}}[#?,;)|])(?:{_IN_URL}|[#?]){{1,200}})(?=@(?!sha256:)[\w\[/$%{{-])",
    ),
    (  # A slash too, where no web page can be meant
        ("://",),
        rf"(?P<before>\b{_DATABASE}://[\w.-]{{0,100}}:)"
        r'(?P<password>(?!\d{1,5}[/?,])[^\s@"<>`\\]{1,200})(?=@[\w\[])',
    ),
    (("@tcp(", "@unix("), r"""(?P<before>\w:)(?P<password>[^\s:"'`]{1,200})(?=@(?:tcp|unix)\()"""),  # Go
    (("jdbc:oracle:",), r"(?P<before>jdbc:oracle:\w{1,10}:\w{1,100}/)(?P<password>[^\s@]{1,200})(?=@)"),
    (  # A URL's query
        ("password=", "passwd=", "client_secret="),
        rf"(?P<before>\S[?&](?:(?:ssl)?password|passwd|client_secret)=){_VALUE}",
    ),
    (  # Server=db;Password=...; as ODBC, JDBC, .NET and Azure write it
        ("password=", "pwd=", "accountkey=", "sharedaccesskey="),
        r"(?P<before>\b(?:server|host|data source|database(?:name)?|uid|user(?: ?id|name)?|dsn|accountname"
        r"|sharedaccesskeyname)=[^;\n]{1,200}+;(?:[\w ]{1,40}+=[^;\n]{0,200}+;){0,10}? ?"
        r"(?:password|pwd|accountkey|sharedaccesskey)=)"
        r"""(?P<password>\{[^}\n]{1,200}\}(?=;)|[^\s;"'<>`\\]{1,200}(?<![.,)]))""",
    ),
    (  # libpq's host=db dbname=shop password=...
        (" password=",),
        rf"(?P<before>\b(?:host|dbname)=\S{{1,200}}+(?<!,)"
        rf"(?: \w{{1,30}}+=\S{{1,200}}+){{0,10}}? password=){_VALUE}",
    ),
)
_IN_COMMAND = (
    r"(?P<before>(?i:(?:passw(?:or)?d|[_-]pass|_pwd|secret|token|[_-]key|apikey)=|--(?:password|token|secret"
    r"|api-key) +|(?:authorization: *(?:bearer|basic|token)|api-key:|-token:) *)"
    r"|\b(?:mysql\w*|mariadb)\b[^|;&]{0,200}? -p|\bsshpass -p *|\bredis-cli\b[^|;&]{0,200}? -a +"
    r"""|\bcurl\b[^|;&]{0,200}? (?:-u|--user) +['"]?[^\s:]{1,100}:)"""
    r"""(?P<password>'[^']+'|"[^"]+"|[^\s'"&;|]+)"""
)
# What code and manuals write in a password's place
_STAND_IN = re.compile(
    r"\$\{.*|\$\(.*|\$[A-Z_]+|\{\{.*|#?\{[\w.]*\}|%s|%\(\w+\)s|%[A-Z_]+%|\*+|\.+|\[[\w-]+\]"
)


def mask(text: str) -> tuple[str, int]:
    """The text with each secret replaced by MASK, and how many there were."""
    text, count = mask_keys(text)

    def hide(found: re.Match[str]) -> str:
        nonlocal count
        if _STAND_IN.fullmatch(found["password"]):
            return found[0]
        count += 1
        return found["before"] + MASK

    lowered = text.lower()
    for cues, pattern in _PASSWORDS:
        if any(cue in lowered for cue in cues):
            text = re.sub(pattern, hide, text, flags=re.IGNORECASE)
    return text, count


def mask_command(text: str) -> str:
    """Like `mask`, and also what a command line calls a password, a token or a key."""

    def hide(found: re.Match[str]) -> str:
        is_stand_in = _STAND_IN.fullmatch(found["password"].strip("'\""))
        return found[0] if is_stand_in else found["before"] + MASK

    return re.sub(_IN_COMMAND, hide, mask(text)[0])


def mask_keys(text: str) -> tuple[str, int]:
    """Keys alone, which is all that release 0.1.0 masked. Its tombstones hash this text."""
    text, count = _SECRET.subn(MASK, text)
    if "access" in text.lower():
        text, labelled = _AWS_SECRET.subn(rf"\1{MASK}", text)
        count += labelled
    return text, count
