"""Masks the well-known shapes of API keys and private keys."""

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


def mask(text: str) -> tuple[str, int]:
    """The text with each secret replaced by MASK, and how many there were."""
    text, count = _SECRET.subn(MASK, text)
    if "access" in text.lower():
        text, labelled = _AWS_SECRET.subn(rf"\1{MASK}", text)
        count += labelled
    return text, count
