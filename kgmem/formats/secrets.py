"""Masks the well-known shapes of keys, and passwords in connection strings, variables and commands."""

import json
import re

from kgmem.text.patterns import deferred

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
_AWS_SECRET = deferred(r"""(secret_?access_?key[\\"' ]{0,3}[:=][\\"' ]{0,3})[A-Za-z0-9/+]{40}""", re.I)


def _token(prefix: str, rest: str) -> str:
    """A key opens a word. That is checked after its prefix, so that `re` can skip to the prefixes."""
    start = re.escape(prefix)
    return rf"{start}(?:(?<![A-Za-z0-9_-]{start})|(?<=\\[nt]{start})){rest}"


_SECRET = deferred("|".join([_PRIVATE_KEY, *(_token(*token) for token in _TOKENS)]), re.ASCII)


_IN_URL = r"""[^\s/?#"<>`\\]"""
_VALUE = r"""(?P<password>[^\s&;"'<>`\\]{1,200}(?<![.,)]))"""
_DATABASE = r"(?:postgres|mysql|mariadb|mongodb|redis|amqp|neo4j|bolt|mssql)[\w+]{0,20}"
_VARIABLE = (
    r"(?-i:PASSW(?:OR)?D|_PASS|_PWD|SECRET|TOKEN|APIKEY"
    r"|(?:API|APP|SECRET|ACCESS|PRIVATE|MASTER|SIGNING|ENCRYPTION|LICENSE)_KEY)"
)
_OPTION = (
    r"(?i:--(?:password|token|secret|api-key)(?:=| +)"
    r"|(?:authorization: *(?:bearer|basic|token)|api-key:|-token:) *)"
    r"|(?-i:\b(?:mysql\w*|mariadb)\b[^|;&\n]{0,200}? -p|\bsshpass -p *|\bredis-cli\b[^|;&\n]{0,200}? -a +"
    r"""|\bcurl\b[^|;&]{0,200}? (?:-u|--user) +['"]?[^\s:]{1,100}:)"""
)
_QUOTE = r"""(?:\\?["'])?"""
# Not code that fetches it, such as os.environ["KEY"] or process.env.KEY
_NAMED_VALUE = (
    r"(?![\w.]{1,100}+[(\[]|(?:process|import\.meta)\.env\.|\$\w)"
    r"""(?P<password>(?<=["'])[^\s,;)"'<\\][^\n"'\\]{5,4000}(?=\\?["'])|[^\s&;"'<>`\\]{6,4000}(?<![.,)]))"""
)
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
    (  # A variable of the environment, as in a .env file
        ("password=", "passwd=", "_pass=", "_pwd=", "secret=", "token=", "key="),
        rf"(?P<before>{_VARIABLE}={_QUOTE}){_NAMED_VALUE}",
    ),
    (  # A sentence may follow these with any word, so the value must not look like one.
        ("passw", "_pass", "_pwd", "secret", "token", "key", "authorization:", " -p", " -a ", "curl "),
        rf"(?P<before>(?:{_VARIABLE}{_QUOTE} ?[:=] ?|{_OPTION}){_QUOTE})"
        rf"(?=[^\s\\]{{0,200}}?(?:[a-z]\d|\d[a-z])){_NAMED_VALUE}",
    ),
)
# In a command that was run, whatever is called a password, a token or a key is one.
_IN_COMMAND = (
    rf"(?P<before>(?i:(?:passw(?:or)?d|[_-]pass|_pwd|secret|token|[_-]key|apikey)=)|{_OPTION})"
    r"""(?P<password>'[^']+'|"[^"]+"|[^\s'"&;|]+)"""
)
# A shell tool's arguments are JSON, with its command as one string or a list of words.
_JSON_STRING = r'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_CALLED = deferred(rf'("(?:command|cmd)": ?)({_JSON_STRING}|\[{_JSON_STRING}(?:, ?{_JSON_STRING})*+\])')
# What code and manuals write in a password's place
_STAND_IN = deferred(r"\$\{.*|\$\(.*|\$[A-Z_]+|\{\{.*|#?\{[\w.]*\}|%s|%\(\w+\)s|%[A-Z_]+%|\*+|\.+|\[[\w-]+\]")


def mask(text: str) -> tuple[str, int]:
    """The text with each secret replaced by MASK, and how many there were."""
    text, count = mask_keys(text)

    def hide(found: re.Match[str]) -> str:
        nonlocal count
        count += not _stands_in(found)
        return _hidden(found)

    def hide_in_call(found: re.Match[str]) -> str:
        nonlocal count
        command = json.loads(found[2])
        masked = _without_passwords(command)
        if masked == command:
            return found[0]
        count += str(masked).count(MASK) - found[2].count(MASK)
        return found[1] + json.dumps(masked)

    lowered = text.lower()
    for cues, pattern in _PASSWORDS:
        if any(cue in lowered for cue in cues):
            text = re.sub(pattern, hide, text, flags=re.IGNORECASE)
    if text.startswith("{"):
        text = _CALLED.sub(hide_in_call, text)
    return text, count


def mask_command(text: str) -> str:
    """Like `mask`, and also what a command line calls a password, a token or a key."""
    return re.sub(_IN_COMMAND, _hidden, mask(text)[0])


def _without_passwords(command: str | list[str]) -> str | list[str]:
    if isinstance(command, str):
        return re.sub(_IN_COMMAND, _hidden, command)
    words = [re.sub(_IN_COMMAND, _hidden, word) for word in command]
    # An option and its value are words of their own, but a pattern knows them side by side.
    for found in re.finditer(_IN_COMMAND, " ".join(words)):
        if not _stands_in(found):
            value = re.compile(rf"(?<!\w){re.escape(found['password'])}$")
            words = [value.sub(MASK, word) for word in words]
    return words


def _hidden(found: re.Match[str]) -> str:
    return found[0] if _stands_in(found) else found["before"] + MASK


def _stands_in(found: re.Match[str]) -> bool:
    value = found["password"].strip("'\"")
    return value.startswith(MASK) or _STAND_IN.fullmatch(value) is not None


def mask_keys(text: str) -> tuple[str, int]:
    """Keys alone, which is all that release 0.1.0 masked. Its tombstones hash this text."""
    text, count = _SECRET.subn(MASK, text)
    if "access" in text.lower():
        text, labelled = _AWS_SECRET.subn(rf"\1{MASK}", text)
        count += labelled
    return text, count
