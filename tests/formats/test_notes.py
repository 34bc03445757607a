import re
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.formats import read
from kgmem.records import Document


@pytest.mark.parametrize(
    ("name", "text", "titles"),
    [
        ("Ilse Varga.md", "## Birthday\n3 May\n", ["Ilse Varga > Birthday"]),
        ("Ilse Varga.md", "# Birthday\n3 May\n", ["Ilse Varga > Birthday"]),
        ("ilse-varga.md", "# Ilse Varga\n## Birthday\n3 May\n", ["Ilse Varga > Birthday"]),
        ("garden.md", "## Watering\nDaily\n", ["garden > Watering"]),
        ("garden.md", "# Spring\n## Watering\nDaily\n", ["Spring (garden) > Watering"]),
        ("bins.md", "# Glass\nFriday\n# Paper\nMonday\n", ["Glass (bins)", "Paper (bins)"]),
        ("garden.md", "---\ntitle: Spring\n---\nDaily\n", ["Spring (garden)"]),
        ("garden.md", "# The garden\nDaily\n", ["The garden"]),
        ("README.md", "# Boatyard\nOpen daily\n", ["Boatyard"]),
        ("Ilse.md", "---\ntitle: My aunt\n---\n## Birthday\n3 May\n", ["My aunt (Ilse) > Birthday"]),
        ("Ilse.md", "---\naliases: [Ili]\n---\n# Ilse\n3 May\n", ["Ilse (Ili)", "Ilse (Ili)"]),
    ],
)
def test_a_note_keeps_its_name(load, name, text, titles):
    assert [document.title for document in load(name, text)] == titles


@pytest.mark.parametrize(
    ("written", "properties"),
    [
        ("tags:\n  - family\n  - #oslo\nAliases:\n- Ili", {"tags": ["family", "#oslo"], "aliases": ["Ili"]}),
        ("tags: [a, 'b, c']\nshoe size: 007", {"tags": ["a", "b, c"], "shoe size": "007"}),
        ("# about\nsmokes: no\nsee: Issue #4: open", {"smokes": "no", "see": "Issue #4: open"}),
        ("aunt: [[Ilse]]\nkin:\n  - [[Bo]]", {"aunt": "[[Ilse]]", "kin": ["[[Bo]]"]}),
        ("tags: [a, b\nwho:\n  name: Ilse", {"tags": "[a, b", "who": {"name": "Ilse"}}),
        ("a: &home [Oslo]\nb: *home\nc: |\n  One\n  Two", {"a": ["Oslo"], "b": ["Oslo"], "c": "One\nTwo\n"}),
        ("a: [!!python/name:os.getcwd x]\ndate: soon", {"a": ["x"], "date": "soon"}),
        ("a: &a [*a]", {"a": "&a [*a]"}),
    ],
)
def test_properties_are_kept_as_written(load, written, properties):
    [document] = load("Ilse.md", f"---\n{written}\n---")
    assert (document.metadata, document.text, document.at) == (properties, written, None)


def test_yaml_aliases_cannot_blow_a_note_up(load):
    lines = ["a0: &a0 [lol, lol]", *(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 60))]
    body, _ = load("a.md", "---\n" + "\n".join(lines) + "\n---\nText\n")
    assert body.text == "Text"
    assert len(str(body.metadata)) < 3000


@pytest.mark.parametrize(
    ("name", "matter"),
    [
        ("2024-03-14.md", "mood: calm"),
        ("202403141030 Rudders.md", "mood: calm"),
        ("2020-01-01.md", "created: 2024-03-14T10:00"),
        ("a.md", "date: {{date}}\nDate Created: '[[2024-03-14]]'"),
    ],
)
def test_a_notes_date(load, name, matter):
    assert {f"{each.at:%F}" for each in load(name, f"---\n{matter}\n---\nText\n")} == {"2024-03-14"}


SHAPES = [
    "{}",
    "# {}",
    "### {}",
    "- {}",
    "{}: x",
    "  - {}",
    "#{}",
    "> {}",
    "---",
    "===",
    "```",
    "",
    "# {} " + "y" * 500,
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.booleans(), st.lists(st.sampled_from(SHAPES), max_size=9))
def test_no_word_of_a_note_is_dropped(opens_with_rule, shapes):
    lines = [shape.format(f"word{n}") for n, shape in enumerate(shapes)]
    text = "\n".join(["---"] * opens_with_rule + lines)
    with TemporaryDirectory() as folder, open(f"{folder}/Note.md", "w") as file:  # noqa: PTH123
        print(text, file=file, flush=True)
        kept = " ".join(f"{each.title} {each.text}" for each in read(file.name))
    assert set(re.findall(r"word\d", text)) <= set(re.findall(r"word\d", kept))


@pytest.mark.parametrize(
    "text",
    [
        "Plumber: Dan, 0161 555 0100\nBins: go out on Tuesday night\n",
        "Plumber: I owe him 40.\nBins: Tuesday.\nWifi: ask my neighbour.\n",
        "Plumber: Dan\nBins: Tuesday\nPlumber: paid\nBins: green in May\n",
        "Klempner: Herr Vogt\nMüll: dienstags\n",
        "Client: Acme\nAgent: Bo\nRent: 900\n",
        "- 09:00 Dentist: bring the card\n- 12:00 Lunch: with Bo\n",
        "Wifi: my router is in the hall\nHVAC: filter in May\nGP: Dr Shah\n",
        "Code: It is 4417.\nRua: Has nuts at four.\nMum: Call on Sunday.\n",
        "14/03/2024 10:00 - Dentist: bring the card\n15/03/2024 12:00 - Lunch: with Bo\n",
        "Klempner: Dan, 0171 5551\nMüll: Dienstag\nWLAN: hinterm Sofa\nKlempner: kommt Freitag\nMüll: gelb\n",
        "Fontanero: 600 123 456\nBasura: martes\nFontanero: pagado\nBasura: vidrio el lunes\n",
        "Standup 9:30\nWe go through tickets.\n\nRetro 14:00\nWhat went well.\n\nStandup 16:30\nAgain.\n",
        "01/03/2024, 09:00 - Gym: legs\n15/03/2024, 10:00 - Dentist: x-ray\n16/03/2024, 09:00 - Gym: arms\n",
        "[2024-03-01 09:12] Gym: legs\n[2024-03-02 10:03] Lunch: soup\n[2024-03-04 09:07] Gym: arms\n",
        "Problem: The pump leaks.\nSolution: Change the seal.\n" * 2,
        "Breakfast: Oats and milk.\nDinner: Soup and bread.\n" * 2,
        "Ilse: vegetarian\nTavi: no nuts\n",
        "---\ncreated: 2024-03-14\nmood: I am calm\n---\n",
        "# Roles\n## User\nReads.\n## Assistant\nWrites.\n## Admin\nDoes all.\n",
        "Use this:\n```\n## User\nHi\n## Assistant\nHello\n```\n",
    ],
)
def test_a_note_is_no_chat(load, text):
    assert {type(found) for found in load("House.txt", text)} == {Document}


@pytest.mark.parametrize(
    "text",
    [
        "Ana: I live in Oslo\nBo: nice\n",
        "Mark: See you at six\nRose: Fine\n",
        "Ana: Vivo en Oslo.\nBo: Yo en Bergen.\n",
        "Sales: The quote went out.\nLegal: It is wrong.\nSales: Which clause.\nLegal: The third.\n",
        "Barista: One latte coming up.\nDriver: Make it oat milk.\nBarista: It is extra.\nDriver: Fine.\n",
        "Ana: kommst du Freitag\nBo: ja klar\nAna: super\nBo: bis dann\n",
        "Doctor: Any pain?\nPatient: Some.\n",
        "Plumber: Is it leaking?\nTenant: Yes.\nPlumber: I can come at six.\nTenant: Thanks.\n",
    ],
)
def test_a_short_chat_is_no_note(load, text):
    [session] = load("talk.txt", text)
    assert [m.speaker for m in session.messages] == re.findall(r"(?m)^\w+", text)


@pytest.mark.parametrize(
    ("user", "assistant"),
    [
        ("## User", "## Assistant"),
        ("### 🧑 Human:", "### 🤖 Claude (Opus)"),
        ("## Prompt:", "## Response:"),
        ("**You**", "**ChatGPT**"),
        ("##### You said:", "###### ChatGPT said:"),
    ],
)
def test_a_chat_under_headings(load, user, assistant):
    reply = "Like so.\n\n## Steps\n#### User\n```\n## User\n```"
    text = "---\ncreated: 2024-03-14\n---\n# Baking\n\n"
    text += f"{user}\n\nHow?\n\n---\n\n{assistant}\n{reply}\n{user}\nThanks."
    [session] = load("chat.md", text)
    assert (session.title, f"{session.at:%F}") == ("Baking", "2024-03-14")
    assert [(m.role, m.text) for m in session.messages if m.is_speech] == [
        ("user", "How?"),
        ("assistant", reply),
        ("user", "Thanks."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "# Chores\n\nAna: dishes\nBo: bins\nAna: laundry\nBo: shopping\n",
        "# Roles\n\n## User\nCan read pages.\n\n## Agent\nCan answer tickets.\n\n## System\nRuns jobs.\n",
        "# API\n\n## Prompt\nThe text to send.\n\n## Model\nIts name.\n\n## Response\nA JSON object.\n",
    ],
)
def test_a_rota_or_a_manual_is_no_chat(load, text):
    assert set(map(type, load("n.md", text))) == {Document}


def test_a_speaker_may_be_named_by_a_word(load):
    [session] = load("t.txt", "Hope: It leaves at nine.\nHunter: That is early.\n" * 2)
    assert [turn.speaker for turn in session.messages] == ["Hope", "Hunter"] * 2


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ('Milk.\n\n<!-- ask -->\n<div style="color:red">Call <b>Dan</b></div>', "Milk.\n\nask\n\nCall Dan"),
        ("One<br>two &amp; <img src='a.png'\n alt='a boat'>", "One\ntwo & a boat"),
        ('<style>p { color: red }</style>See <a href="tides.html">tides</a>', "See [tides](tides.html)"),
        ("<table><tr><td>Ana</td><td>Oslo</td></tr></table>", "Ana Oslo"),
        ("<details>\n<summary>Key</summary>\nIn the shed.\n</details>", "Key\n\nIn the shed."),
    ],
)
def test_html_in_markdown_is_its_words(load, written, text):
    [document] = load("README.md", f"# <b>Yard</b>\n{written}\n")
    assert (document.title, document.text) == ("Yard", text)


@pytest.mark.parametrize(
    "text",
    [
        "Write `<b>bold</b>` or\n\n```html\n<b>bold</b> &amp;\n```\n\nor\n\n    <b>bold</b>",
        "Use <p> for prose, List<B> for a <name>, and <ana@example.org> if a<b and c>d. R&D; too.",
    ],
)
def test_code_and_what_is_no_tag_stay(load, text):
    assert [document.text for document in load("n.md", text)] == [text]


@pytest.mark.parametrize(("tags", "read_as"), [('["a", 1.10]', ["a", "1.10"]), ("[a", "[a")])
def test_properties_in_toml(load, tags, read_as):
    body, _ = load("n.md", f'+++\ntitle = "Trip"\ndate = 2024-03-14\ntags = {tags}\n+++\nWe went north.\n')
    assert (body.title, body.text, f"{body.at:%F}") == ("Trip", "We went north.", "2024-03-14")
    assert body.metadata["tags"] == read_as
