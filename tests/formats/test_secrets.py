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


@pytest.mark.parametrize(
    ("around", "password"),
    [
        ("postgres://app:{}@db.example/shop", "Zk4mQ9vTx2"),
        ("DATABASE_URL=postgresql+psycopg://app:{}@db.example:5432/shop?sslmode=require", "p@ss#w0rd!"),
        ("mongodb+srv://ana%40work:{}@cluster.example/?appName=shop", "p%40ss:word"),
        ("redis://:{}@cache.example:6379/0", "12345678"),
        ("amqps://app:{}@[::1]/", "Zk4/mQ9+vT=="),
        ("git clone https://ana:{}@git.example/shop.git, then mail bo@example.org", "Zk4mQ9vTx2"),
        ("smtp://ana@example.org:{}@mail.example", "Zk4mQ9vTx2"),
        ("app:{}@tcp(db.example:3306)/shop", "Zk4mQ9vTx2"),
        ("jdbc:oracle:thin:app/{}@//db.example:1521/shop", "Zk4mQ9vTx2"),
        ("jdbc:mysql://db.example/shop?user=app&password={}&ssl=true", "Zk4mQ9vTx2"),
        ("Server=db.example;Database=shop;User Id=app;Password={};Encrypt=true", "Zk4&mQ9vTx2"),
        ("Driver=x;UID=app;PWD={};", "{Zk4;mQ9}"),
        ("AccountName=shop;AccountKey={};EndpointSuffix=example", BODY + "=="),
        ("Use host=db.example port=5432 user=app password={}.", "Zk4mQ9vTx2"),
    ],
)
def test_a_password_in_a_connection_string_is_masked(around, password):
    text, masked = around.format(password), around.format(MASK)
    assert mask(text) == (masked, 1)
    assert mask(json.dumps({"command": text})) == (json.dumps({"command": masked}), 1)
    assert mask(masked) == (masked, 0)


@pytest.mark.parametrize(
    "text",
    [
        "https://example.org:8443/@ana/posts?by=bo@example.org",
        "http://localhost:3000?email=ana@example.org",
        "http://localhost:3000,ana@example.org",
        "http://[::1]:8080/@ana",
        "ssh://git@git.example:2222/shop.git and git@git.example:ana/shop.git",
        "postgres://app@db.example:5432/shop?application_name=a@b",
        "postgres://db.example:5432/shop?user=ana@example.org",
        "docker://registry.example:5000/shop@sha256:3f2a",
        "docker://alpine:3.20@sha256:3f2a9c1d",
        "https://maps.example/place/@51.05,3.72,14z",
        "mailto:ana@example.org at 10:30@home",
        "postgres://app:${DB_PASSWORD}@db/shop or postgres://{user}:{password}@{host} or mysql://a:***@db",
        "connect(host=host, user=user, password=password)",
        "cd /tmp; PWD=/tmp; https://example.org/reset?password=",
    ],
)
def test_an_ordinary_address_is_left_alone(text):
    assert mask(text) == (text, 0)


@pytest.mark.parametrize(
    ("around", "password"),
    [
        ("DEBUG=1\nDB_PASSWORD={}\nPORT=80", "swordfish"),
        ("Then run export STRIPE_TOKEN={}.", "zebra991x"),
        ('SECRET_KEY="{}" make', "two words"),
        ("  POSTGRES_PASSWORD: {}\n", "Tq7wLp2"),
        ("API_KEY = '{}'", "Tq7wLp2"),
        ('"env": ["SENTRY_AUTH_TOKEN": "{}"]', "Tq7wLp2"),
        ("I ran `fly deploy --token {}`, and it failed.", "Tq7wLp2"),
        ('curl -H "Authorization: Bearer {}" localhost', "Tq7wLp2"),
        ("Try mysql -u app -p{} shop", "Tq7wLp2"),
    ],
)
def test_a_value_that_is_named_as_a_secret_is_masked(around, password):
    text, masked = around.format(password), around.format(MASK)
    assert mask(text) == (masked, 1)
    assert mask(json.dumps({"content": text})) == (json.dumps({"content": masked}), 1)
    assert mask(masked) == (masked, 0)


@pytest.mark.parametrize(
    "text",
    [
        "Pass --token instead, or send an Authorization: Bearer header.",
        "MAX_TOKEN=4096 PRIMARY_KEY=invoice_no GITHUB_TOKEN=$GH_TOKEN API_KEY=<your-key> DB_PASSWORD=",
        'API_KEY=os.environ["API_KEY"]; TOKEN=process.env.TOKEN2a; SECRET = b64decode(raw)',
        'print("API_KEY=", key, "and", other)',
        "API_KEY: required. TOKEN: ${{ secrets.S3_TOKEN }}",
        "sorted(rows, sort_key=column1a, token=next_token)",
        "mysql -h db -P3306 -u root -p shop2024",
    ],
)
def test_talk_and_code_about_secrets_are_left_alone(text):
    assert mask(text) == (text, 0)


@pytest.mark.parametrize(
    "command",
    [
        'echo "é" && deploy --token {}\nls',
        "npm config set _authToken={}",
        ["bash", "-lc", "sshpass -p {} ssh shop"],
        ["deploy", "--token", "{}", "shop"],
    ],
)
def test_a_shell_tools_call_loses_even_a_plain_word(command):
    call = json.dumps({"command": command, "description": "Use --token again"})
    assert mask(call.replace("{}", "walrus")) == (call.replace("{}", MASK), 1)
    assert mask(call.replace("{}", "$TOKEN"))[1] == 0
