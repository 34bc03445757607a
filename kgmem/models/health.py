"""Whether a fact bears on someone's health or safety: by its words, or else by its vector.

No list holds every drug and illness, so `health.json` has a direction in the default embedder's space.
`python -m benchmarks.health` fits it. Under another embedder the words alone decide.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from kgmem.models.embedders import DEFAULT_EMBEDDER

DIRECTION = files(__package__) / "health.json"

_ALLERGIC = r"allerg|anaphyl|co?eliac|epi-?pen"
# Conditions that go on, and what only they call for. An episode, such as a seizure, is often someone else's.
_ONGOING = r"asthma|diabet|epilep|pregnant|pacemaker|dialysis|chemo|crohn|hypertension|ha?emophilia|inhaler"

_ALLERGY = re.compile(
    rf"\b(?:{_ALLERGIC}|intoleran|(?:gluten|dairy|nut|lactose)[- ]free)"
    r"|\b(?:can(?:['’]?t|not)|must(?: not|n['’]?t)) (?:eat|drink)\b",
    re.IGNORECASE,
)
_HEALTH = re.compile(
    rf"\b(?:{_ONGOING}|seizure|breastfeed|wheelchair|dementia"
    r"|alzheimer|parkinson|migraine|eczema|autis|dyslex|bipolar|schizo"
    r"|cholesterol|insulin|medication|antidepress|anticoagul|immunocomp|transplant|hearing aid"
    r"|blood (?:pressure|thinner|sugar)|heart (?:condition|disease|failure|attack)|kidney disease"
    r"|diagnosed with|colou?r[- ]?blind|eating disorder|restraining order|warfarin|metformin|levothyroxine"
    r"|suicid|self[- ]harm)|\b(?:adhd|ptsd|ocd|copd|ibs|hiv|cancer|sober|deaf|vegan|vegetarian|pescatarian"
    r"|halal|kosher)\b|\b\w{3,}(?:itis|a?emia|statin|cillin|olol|sartan|prazole|oxetine|azepam|xaban"
    r"|dipine)s?\b",
    re.IGNORECASE,
)
_TREATMENT = re.compile(
    r"\b(?:(?:started|began|stopped|quit) (?:taking|using)|prescribed|diagnosed with|dos(?:e|age)|implanted"
    r"|(?:pacemaker|stent|coil|hearing aid|pump)s? (?:fitted|put in))\b"
    # What follows must be the treatment, and not a day or a thing: "my cough started on Monday".
    r"|\b(?:(?:started|went|put|taken|took|c[ao]me) (?:(?:me|us|him|her) )?(?:on|off)|switched (?:me )?to) "
    r"(?!(?:\w+days?|hold|holiday|leave|work|with|about|to|my|our|his|her|the|an?)\b|\d)",
    re.IGNORECASE,
)
# One that is only a topic, as in "an essay about asthma" or "a diabetes charity", is nobody's.
_CHRONIC = re.compile(
    rf"(?<!\babout )(?<!\bon )(?<!\bfor )\b(?:{_ONGOING}|{_ALLERGIC})\w*\b"
    r"(?! (?:app|research|charity|awareness|fundrais|stud|project|conference))",
    re.IGNORECASE,
)
_SHORT_LIVED = re.compile(
    r"\b(?:flu\b|cold|cough|covid|sore throat|headache|fever|infection|sprain|antibiotic|ibuprofen"
    r"|paracetamol|painkiller|vaccin)",
    re.IGNORECASE,
)


def names_allergy(text: str) -> bool:
    return _ALLERGY.search(text) is not None


def names_health(text: str) -> bool:
    return names_allergy(text) or _HEALTH.search(text) is not None


def has_lasting_effect(text: str) -> bool:
    """For a text that bears on health. A chronic illness or a treatment lasts, though told as an event."""
    return bool(_CHRONIC.search(text) or (_TREATMENT.search(text) and not _SHORT_LIVED.search(text)))


def means_health(vector: Sequence[float], embedder: str) -> bool:
    if embedder != DEFAULT_EMBEDDER:
        return False
    weights, bias = _direction()
    return len(vector) == len(weights) and bool(weights @ np.asarray(vector) + bias > 0)


@cache
def _direction() -> tuple[np.ndarray, float]:
    fitted = json.loads(DIRECTION.read_text("utf-8"))
    return np.array(fitted["weights"]), fitted["bias"]
