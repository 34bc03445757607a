import json

import pytest

from kgmem.formats.secrets import MASK, mask

BODY = "a1B2" * 12
DASHES = "-" * 5  # keys are put together here, so that no scanner takes this file for a leak
PRIVATE_KEY = (
    f"{DASHES}BEGIN RSA PRIVATE KEY{DASHES}\n{BODY}\n{BODY}\nAb==\n{DASHES}END RSA PRIVATE KEY{DASHES}"
)
PREFIXES = ("sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "AIza", "hf_", "xoxb-1")


@pytest.mark.parametrize(
    "secret",
    [*(p + BODY for p in PREFIXES), "AKIA" + "A1" * 8, f"eyJ{BODY}.eyJ{BODY}.{BODY}", PRIVATE_KEY],
)
def test_a_secret_is_masked_in_text_and_in_json(secret):
    assert mask(f"Use {secret}, twice:\n{secret}") == (f"Use {MASK}, twice:\n{MASK}", 2)
    assert mask(json.dumps(f"key:\n{secret}")) == (json.dumps(f"key:\n{MASK}"), 1)


def test_a_private_key_without_its_end_is_masked():
    assert mask(PRIVATE_KEY.partition("\nAb==")[0] + "\nIs that it?") == (f"{MASK}\nIs that it?", 1)


def test_an_aws_secret_is_known_by_its_label():
    assert mask(f"AWS_SECRET_ACCESS_KEY={BODY[:40]}") == (f"AWS_SECRET_ACCESS_KEY={MASK}", 1)


@pytest.mark.parametrize(
    "text",
    [
        f"task-{BODY}",
        "sk-learn-is-what-they-called-the-library",
        "commit 3f2a9c1d3f2a9c1d3f2a9c1d3f2a9c1d3f2a9c1d",
        "hf_hub_download(repo_id)",
        f"It opens with {DASHES}BEGIN PRIVATE KEY{DASHES} and goes on.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == (text, 0)
