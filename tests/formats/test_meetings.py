"""Captions, and transcripts with the name and the time on a line of their own."""

import pytest

from kgmem.records import Document

TURNS = [("Ana Ruiz", "I live in Oslo, by the harbour."), ("Bo de Wit", "Note: so do I."), ("Ana Ruiz", "42")]


def speech(session):
    return [(m.speaker, m.text) for m in session.messages if m.is_speech]


@pytest.mark.parametrize(
    ("name", "header", "cue"),
    [
        ("zoom.vtt", "WEBVTT\n\n", "{n}\n00:00:0{n}.000 --> 00:00:0{n}.900\n{name}: {text}\n\n"),
        ("zoom.srt", "", "{n}\r\n00:00:0{n},000 --> 00:00:0{n},900\r\n{name}: {text}\r\n\r\n"),
        ("zoom.txt", "\ufeffWEBVTT\n", "{n}\n00:00:0{n}.000 --> 00:00:0{n}.900\n{name}: {text}\n"),
        ("spaced.srt", "", "{n}\n\n00:00:0{n},000 --> 00:00:0{n},900\n\n{name}: {text}\n\n\n\n"),
        (
            "teams.vtt",
            "WEBVTT\n\nNOTE duration:1\n\n",
            "NOTE Confidence: 0.9\n\na-{n}/1-0\n00:00:0{n}.000 --> 00:00:0{n}.900\n<v {name}>{text}</v>\n\n",
        ),
        (
            "voice.vtt",
            "WEBVTT\n\n",
            "00:0{n}.000 --> 00:0{n}.900 align:start\n<v.loud {name}><i>{text}</i>\n\n",
        ),
        ("named.srt", "", "{n}\n00:00:0{n},000 --> 00:00:0{n},900\n[{name}] {text}\n\n"),
        ("teams.txt", "", "0:0:{n}.0 --> 0:0:{n}.90\n{name}\n{text}\n\n"),
        ("meet.srt", "", "{n}\n00:00:0{n},000 --> 00:00:0{n},900\n({name})\n{text}\n\n"),
    ],
)
def test_captions(load, name, header, cue):
    cues = [cue.format(n=n, name=who, text=text) for n, (who, text) in enumerate(TURNS, 1)]
    [session] = load(name, header + "".join(cues))
    assert speech(session) == TURNS
    assert [m.metadata["time"] for m in session.messages] == ["0:00:01", "0:00:02", "0:00:03"]


def vtt(*cues):
    return "WEBVTT\n\n" + "".join(
        f"00:00:0{n}.000 --> 00:00:0{n}.900\n{cue}\n\n" for n, cue in enumerate(cues)
    )


def test_a_sentence_is_joined_and_a_cue_with_no_name_is_no_ones(load):
    cues = "<v Ana>I live in</v>", "<v Ana>Oslo &amp;\nBath.</v><v Bo>So?</v>", "I live in Rome."
    [session] = load("GMT20240314-093000_Recording.vtt", vtt(*cues))
    assert speech(session) == [
        ("Ana", "I live in Oslo & Bath."),
        ("Bo", "So?"),
        ("Unknown speaker", "I live in Rome."),
    ]
    assert session.messages[1].at.isoformat() == "2024-03-14T09:30:01+00:00"


@pytest.mark.parametrize("name", ["Ruiz, Ana (she/her)", "ana ruiz", "Ana's iPhone", "14155550100", "安娜"])
def test_a_participant_may_have_any_name(load, name):
    [session] = load("a.vtt", vtt("Bo: Hello.", f"{name}: I live in Oslo."))
    assert speech(session) == [("Bo", "Hello."), (name, "I live in Oslo.")]


def test_captions_that_name_no_one_are_not_the_users_words(load):
    cues = "I live in<00:00:00.500><c> Oslo</c>", "I live in Oslo\n# one rule: no boats"
    [document] = load("talk.vtt", vtt(*cues))
    assert (document.title, document.text) == ("talk", "I live in Oslo\n# one rule: no boats")


@pytest.mark.parametrize(
    "opening",
    [
        "{name}  0:0{n}",
        "{name}\t00:00:0{n}",
        "**{name}** 0:0{n}  ",
        "[{name}] 14:00:0{n}",
        "{name} | 00:0{n}",
        "{name} [10:0{n} AM]",
        "{name}\n0:0{n}",
        "00:0{n}\n{name}",
        "0:0{n} - {name}",
        "[00:00:0{n}] {name}",
        "09:00:0{n} From {name} to Everyone:",
        "{name} — 14/03/2024 18:0{n}",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_the_name_and_time_on_a_line_of_their_own(load, opening, gap):
    turns = [f"{opening.format(n=n, name=who)}\n{text}{gap}" for n, (who, text) in enumerate(TURNS, 1)]
    [session] = load("meeting.txt", "".join(turns))
    assert speech(session) == TURNS


def test_a_meetings_title_date_and_notices(load):
    text = (
        "Yard sync\nMarch 14, 2024, 1:47PM\n47m 45s\n\nRuiz, Ana started transcription\n\n"
        "Ruiz, Ana   0:03\nWhen?\n\nbo   1:02:10\nAround 10:30\n\nRuiz, Ana stopped transcription\n"
    )
    [session] = load("meeting.txt", text)
    assert (session.title, speech(session)) == ("Yard sync", [("Ruiz, Ana", "When?"), ("bo", "Around 10:30")])
    assert [f"{m.at:%d %H:%M:%S}" for m in session.messages if m.is_speech] == ["14 13:47:03", "14 14:49:10"]


@pytest.mark.parametrize(
    "text",
    [
        "Welcome  9:00\nIn the hall.\nBreak  10:30\nCoffee.\nTalks  11:00\nRoom 2.\nBreak  12:30\nSoup.\n",
        "0:00 Intro\n1:30 Rigging\n4:10 Launch\n",
        "Monday 9:00\nSwam.\nTuesday 9:00\nRan.\nMonday 9:30\nSwam.\nTuesday 9:10\nRan.\n",
        "Ana Ruiz  9:00\nOn rudders.\nBo de Wit  10:00\nOn keels.\n",
        "John 3:16\nOn love.\nLuke 2:10\nOn joy.\nJohn 1:14\nOn words.\n",
        "Ana 21:03\nBo 22:10\nAna 20:59\nBo 21:40\n",
    ],
)
def test_an_agenda_or_a_timetable_is_no_meeting(load, text):
    assert {type(found) for found in load("day.txt", text)} == {Document}


def test_a_paragraph_with_only_a_time_is_not_the_last_speakers(load):
    [session] = load(
        "otter.txt", "Ana  0:03  \nHello.\n\n0:21  \nI live in Rome.\n\nAna  0:30  \nok so\n1:00\n"
    )
    assert speech(session) == [
        ("Ana", "Hello."),
        ("Unknown speaker", "I live in Rome."),
        ("Ana", "ok so\n1:00"),
    ]


def test_meets_transcript(load):
    talk = "**Ana Ruiz:** Hello.\n\n**bo de wit:** I live in Oslo.\n\n**Vale, Cy:** Hi.\n\n"
    text = f"### 00:00:00\n\n{talk}### 00:05:00\n\n{talk * 2}"
    text += "### Transcription ended after 00:07:10\n\nMay have errors."
    [session] = load("meet.md", text)
    assert (
        speech(session) == [("Ana Ruiz", "Hello."), ("bo de wit", "I live in Oslo."), ("Vale, Cy", "Hi.")] * 3
    )


@pytest.mark.parametrize("gap", [" ", "  "])
@pytest.mark.parametrize("name", ["bo de wit", "+47 912 34 567", "Dr. Maria del Carmen Ruiz Lopez"])
def test_an_odd_name_still_opens_a_turn(load, name, gap):
    turns = [("Ana", "When?"), (name, "Around 10:30"), ("Cy", "Good."), ("Ana", "Fine.")]
    [session] = load("a.txt", "".join(f"{who}{gap}0:0{n}\n{text}\n\n" for n, (who, text) in enumerate(turns)))
    assert speech(session) == turns


def test_a_damaged_time_stays_out_of_the_words(load):
    [session] = load("a.vtt", vtt("ana ruiz: One.", "bo de wit: Two.").replace("00:00:01.000", "00:00:xx"))
    assert speech(session) == [("ana ruiz", "One."), ("bo de wit", "Two.")]


@pytest.mark.parametrize(
    "opening",
    [
        "10:02:0{n} From {name} to Everyone: ",
        "10:02:0{n}\t From  {name} : ",
        "10:02:0{n}\t From  {name}  to  Cy Vale(Privately) : ",
        "2024-03-14 10:02:0{n} From {name} To Everyone:\t",
    ],
)
def test_zooms_chat_with_a_line_for_each_message(load, opening):
    lines = [f"{opening.format(n=n, name=who)}{text}\n" for n, (who, text) in enumerate(TURNS)]
    assert speech(*load("meeting_saved_chat.txt", "".join(lines))) == TURNS
