"""Tables, transcripts, documents, and the times in them."""

import pytest

from kgmem.errors import InvalidInputError
from kgmem.formats import markdown, read
from kgmem.formats.times import parse_time
from kgmem.records import Document


def said(*sessions):
    return [(m.speaker or m.role, m.text) for session in sessions for m in session.messages]


def times(session):
    return [m.at and f"{m.at:%Y-%m-%d %H:%M}" for m in session.messages]


@pytest.mark.parametrize(
    "saved",
    [
        "speaker,time,text\nInes,2024-03-25 18:00,Hello\n",
        "\ufeffName;Sent At;Message\r\n\r\nInes;25.03.2024 18:00;Hello\r\n;;\r\n",
        'Boatyard chat, March\n\nAUTHOR\tDate\tTime\tBody\nInes\t3/25/24\t6:00 PM\t"Hello"\n',
        'sep=,\n"From" , "Timestamp (UTC)" , "Content"\n"Ines" , "45376.75" , "Hello" \n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(load, saved):
    [session] = load("chat.csv", saved)
    assert (said(session), times(session)) == ([("Ines", "Hello")], ["2024-03-25 18:00"])


def test_rows_are_grouped_by_session_and_other_columns_are_metadata(load):
    first, second = load(
        "t.txt", "session,role,text,mood\nYard,customer,One,calm\nb,agent,Two,\nyard,bot,Three,\n"
    )
    assert (first.id, said(first)) == ("t:Yard", [("user", "One"), ("assistant", "Three")])
    assert (first.messages[0].metadata, second.messages[0].metadata) == ({"mood": "calm"}, {})


@pytest.mark.parametrize(("row", "cause"), [('Bo,"Open', "stray quote"), ("Bo,Two, three", "3 cells")])
def test_a_bad_row_costs_only_itself(load, row, cause):
    problem, session = load("t.csv", f'speaker,text\nInes,"One\nmore"\n{row}\nInes,Four\nBo,"Five"\n')
    assert problem.place.endswith("t.csv, line 4")
    assert cause in problem.reason
    assert [text for _, text in said(session)] == ["One\nmore", "Four", "Five"]


def test_quotes_in_tsv_may_be_plain_text(load):
    [session] = load("t.tsv", 'speaker\ttext\nInes\t"Never" she said\nBo\t"Open\nInes\tEnd\n')
    assert [text for _, text in said(session)] == ['"Never" she said', '"Open', "End"]


def test_an_ambiguous_date_names_the_line_the_value_and_the_fix(load):
    [problem] = load("t.csv", "speaker,date,text\nInes,01/02/2024,Due on 25/02/2024\n")
    assert problem.place.endswith("line 2")
    assert all(part in problem.reason for part in ("01/02/2024", "2024-01-02", "2024-02-01"))


@pytest.mark.parametrize(("other", "meant"), [("25/02/2024", "2024-02-01"), ("02/25/2024", "2024-01-02")])
def test_a_later_row_settles_an_ambiguous_date(load, other, meant):
    [session] = load("t.csv", f"speaker,date,text\nInes,01/02/2024,One\nInes,{other},Two\n")
    assert times(session)[0] == f"{meant} 00:00"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("1:56 pm on 8 May, 2024", "2024-05-08T13:56:00+00:00"),
        ("Wed May 08 2024 13:56:00 GMT+0200 (Central European Summer Time)", "2024-05-08T13:56:00+02:00"),
        ("May 8, 2024 1:56 PM EDT", "2024-05-08T13:56:00-04:00"),
        ("2024年5月8日 13:56", "2024-05-08T13:56:00+00:00"),
        (1715176560000, "2024-05-08T13:56:00+00:00"),
        ("20240508", "2024-05-08T00:00:00+00:00"),
    ],
)
def test_spellings_of_a_time(written, meant):
    assert parse_time(written).isoformat() == meant


@pytest.mark.parametrize(
    "written", ["8 May", "May 2024", "soon", "31/02/2024", "2024-05-08 13:56 IST", 12, True]
)
def test_a_time_is_never_guessed(written):
    with pytest.raises(InvalidInputError):
        parse_time(written)


@pytest.mark.parametrize(
    "saved",
    [
        "[2024-03-25 18:00] Ines: Hello\n[2024-03-25 18:01] Bo de Wit: Hi\nPlan: none\n",
        "25/03/2024, 18:00 - Ines: Hello\n25/03/2024, 18:01 - Bo de Wit: Hi\nPlan: none",
        "\u200e[3/25/24, 6:00:00\u202fPM] Ines: Hello\r\n[3/25/24, 6:01\u202fPM] Bo de Wit: Hi\r\nPlan: none",
        "# Yard\nDate: 25 March 2024\n\n**Ines** (18:00): Hello\n\n**Bo de Wit** (18:01): Hi \nPlan: none\n",
        "\x1b[32m2024-03-25T18:00\xa0Ines:\xa0Hello\x1b[0m\n2024-03-25T18:01 Bo de Wit: Hi\nPlan: none\n",
    ],
)
def test_a_transcript_reads_the_same_however_it_was_saved(load, saved):
    [session] = load("chat.txt", saved)
    assert said(session) == [("Ines", "Hello"), ("Bo de Wit", "Hi\nPlan: none")]
    assert times(session) == ["2024-03-25 18:00", "2024-03-25 18:01"]


def test_labels_and_code_inside_a_reply_are_no_speakers(load):
    reply = "Like so.\nFlour: 200 g\n\n```yaml\nuser: root\n```"
    [session] = load("chat.md", f"Baking\n\nUser: How?\n\nAssistant: {reply}\n\nUser: Thanks.\n")
    assert session.title == "Baking"
    assert said(session) == [("user", "How?"), ("assistant", reply), ("user", "Thanks.")]


@pytest.mark.parametrize(
    "text",
    [
        "Title: Launching\nAuthor: Ines\n\nCheck the tide first.\n",
        "Q: When do we open?\nA: At seven.\nQ: And close?\nA: At five.\n",
        "# One\nHost: alpha\nPort: 22\n# Two\nHost: beta\nPort: 23\n",
        "# Terms\n\n- Keel: the spine\n- Mast: the pole\n",
        "# Staff\n\n| name | role | notes |\n|---|---|---|\n| Ines | cook | none |\n",
        "[Home](index.md) is where, in time, text goes.\n",
    ],
)
def test_a_document_with_colons_or_commas_is_no_conversation(load, text):
    assert {type(found) for found in load("notes.txt", text)} == {Document}


def test_a_document_for_each_section(fixtures):
    found = list(read(fixtures / "handbook.md"))
    assert [d.title for d in found] == ["handbook", "Boatyard", "Boatyard > Launching", "Boatyard > Storage"]
    assert "# not a heading" in found[2].text


def test_front_matter_underlines_and_repeated_headings(load):
    found = load("a.md", "---\ndate: 2024-03-25\n---\nYard\n====\nOne\n\n## Log ##\nTwo\n## Log\nThree\n")
    assert [(d.title, d.text, d.at.day) for d in found] == [
        ("Yard", "One", 25),
        ("Yard > Log", "Two", 25),
        ("Yard > Log", "Three", 25),
    ]
    assert len({d.id for d in found}) == 3


def test_document_ids_depend_only_on_the_path_and_the_headings(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "README.md").write_text("# Masts\nIn the shed.\n")
    first, second = read(tmp_path)
    (tmp_path / "a/README.md").write_text("# Keels\nOutside.\n# Masts\nIn the loft.\n")
    assert [d.id for d in read(tmp_path / "a/README.md")][1] == first.id != second.id


def test_a_key_in_a_heading_stays_out_of_the_id(load):
    [document] = load("a.md", f"# Key sk-{'a1' * 20}\nFor the tide service.\n")
    assert document.id.endswith("#key-secret")


def test_a_long_text_is_read_in_parts(load):
    paragraphs = ["word " * 999 + "end."] * (markdown.PART_CHARACTERS // 2000)
    found = load("long.txt", "\n\n".join(paragraphs))
    assert len({d.id for d in found}) == 3
    assert "\n\n".join(d.text for d in found).split("\n\n") == paragraphs
