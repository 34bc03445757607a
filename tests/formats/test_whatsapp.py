import zipfile
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.errors import InvalidInputError
from kgmem.formats import read
from kgmem.formats.phone_times import DATE_FIRST, Calendar, Stamp
from kgmem.reports import Problem

NAME = "WhatsApp Chat with Ana.txt"


def speech(*sessions):
    return [(m.speaker, m.text) for session in sessions for m in session.messages if m.is_speech]


def times(*sessions):
    return [f"{m.at:%Y-%m-%d %H:%M}" for session in sessions for m in session.messages]


@pytest.mark.parametrize(
    "stamp",
    [
        "14/3/24, 8:49 p. m. - ",
        "14/3/2024, 8:49\u202fp.\xa0m. - ",
        "3/14/24, 8:49\u202fPM - ",
        "14/03/2024, 20:49 - ",
        "14/03/2024 à 20:49 - ",
        "14.03.24, 8:49 abends - ",
        "14.03.24 um 20:49 - ",
        "14.3.2024 klo 20.49 - ",
        "14/03/24 20.49 - ",
        "14-03-2024 20:49 - ",
        "14/3/2024 8:49 de la noche - ",
        "14/03/24, 8:49 da tarde - ",
        "14.03.24 г., 20:49 ч. - ",
        "14.03.2024 ÖS 8:49 - ",
        "14/3/24, 8:49 μ.μ. - ",
        "2024-03-14, 8:49 p.m. - ",
        "2024-03-14, 20 h 49 - ",
        "2024. 03. 14. du. 8:49 - ",
        "2024/3/14 晚上8:49 - ",
        "2024/03/14 午後8:49 - ",
        "24. 3. 14. 오후 8:49 - ",
        "14/3/24, रात 8:49 - ",
        "14/3/67 20:49 น. - ",
        "20:49, 14/03/2024 - ",
        "١٤\u200f/٣\u200f/٢٠٢٤، ٨:٤٩ م - ",
        "۱۴۰۲/۱۲/۲۴،\u200f ۲۰:۴۹ - ",
        "১৪/৩/২৪, ৮:৪৯ PM - ",
        "[3/14/24, 8:49:05\u202fPM] ",
        "\u200f[14.3.2024, 20:49:05] ",
        "[14/3/24 8:49:05 p. m.] ",
        "[2024/3/14 下午8:49:05] ",
        "[14/03/24, 20.49.05] ",
        "14/03/2024 20:49:05: ",
        "14 Mar 2024, 20:49 - ",
        "Mar 14, 2024, 8:49 PM - ",
        "2024年3月14日 下午8:49 - ",
        "2024년 3월 14일 오후 8:49 - ",
    ],
)
def test_any_locale(load, stamp):
    text = f"{stamp}Ana: I live in Oslo.\nPlan: none\n\n{stamp}\u202a+47 912 34 567\u202c: Since: May\r\n"
    [session] = load("saved.txt", text)
    assert speech(session) == [("Ana", "I live in Oslo.\nPlan: none"), ("+47 912 34 567", "Since: May")]
    assert times(session) == ["2024-03-14 20:49"] * 2


@pytest.mark.parametrize(
    ("written", "hour"),
    [
        ("12:05 a. m.", 0),
        ("12:05 p. m.", 12),
        ("凌晨12:05", 0),
        ("中午12:05", 12),
        ("中午1:05", 13),
        ("1:05 at night", 1),
        ("11:05 at night", 23),
        ("午後0:05", 12),
    ],
)
def test_noon_and_midnight(load, written, hour):
    [session] = load(NAME, f"14/03/2024, {written} - Ana: Hi\n")
    assert session.at.hour == hour


def test_an_unknown_part_of_the_day_is_not_guessed(load):
    [problem] = load(NAME, "14/03/2024, 8:49 xq - Ana: Hi\n")
    assert "24-hour clock" in problem.reason


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (["01/02/24", "25/02/24"], "2024-02-01"),
        (["01/02/24", "02/25/24"], "2024-01-02"),
        (["11/02/24", "01/03/24"], "2024-02-11"),  # the other way round, time would run backwards
        (["01.02.24"], "2024-02-01"),
        (["24/03/14", "24/03/15", "24/03/16"], "2024-03-14"),
    ],
)
def test_the_whole_file_settles_the_order_of_a_date(load, dates, first):
    [session] = load(NAME, "".join(f"{date}, 10:00 - Ana: Due on 03/27/24\n" for date in dates))
    assert times(session)[0] == f"{first} 10:00"


@pytest.mark.parametrize(
    ("stamps", "first"),
    [
        (["3/4/24, 8:49\u202fPM - "], "03-04"),
        (["[3/4/24, 8:49:05 PM] "], "03-04"),
        (["03/04/2024, 20:49 - "], "04-03"),
        (["03/04/24, 20:49 - "], "04-03"),
        (["3/4/24, 8:49 p. m. - "], "04-03"),
        (["3/4/24, 8:49 pm - "], "04-03"),
        (["3-4-2024 20:49 - "], "04-03"),
        (["3/4/24, 8:49 PM - ", "1/5/24, 8:49 PM - "], "04-03"),  # as a US date, it would run backwards
    ],
)
def test_the_phones_way_of_writing_settles_a_short_chat(load, stamps, first):
    [session] = load(NAME, "".join(f"{stamp}Ana: Hi\n" for stamp in stamps))
    assert times(session)[0] == f"2024-{first} 20:49"


@pytest.mark.parametrize(
    ("name", "date", "line"),
    [
        (NAME, "1/2/24", "{}, 10:00 - Ana: Hi\n"),
        (NAME, "01/02/24", "[{}, 10:00:00 AM] Ana: Hi\n"),
        ("log.txt", "01/02/2024", "[{0} 10:00] Ana: Hi\n[{0} 10:00] Bo: Hi\n"),
    ],
)
def test_an_ambiguous_date_is_not_guessed(load, name, date, line):
    problem, *others = load(name, line.format(date))
    assert all(isinstance(other, Problem) for other in others)
    assert "2024-01-02 or 2024-02-01" in problem.reason
    assert times(*load(name, line.format("2024-02-01")))[0] == "2024-02-01 10:00"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.datetimes(datetime(2012, 1, 1), datetime(2030, 1, 1)), min_size=1, max_size=8),  # noqa: DTZ001
    st.sampled_from(["%d/%m/%y, %H:%M", "%m/%d/%y, %I:%M %p", "%d.%m.%Y %H.%M", "%Y/%m/%d %p %I:%M"]),
)
def test_a_time_is_read_right_or_refused(moments, layout):
    moments = sorted(moment.replace(second=0, microsecond=0) for moment in moments)
    stamps = [Stamp.of(DATE_FIRST.match(f"{moment:{layout}} - Ana: Hi")) for moment in moments]
    calendar = Calendar(stamps)
    for stamp, moment in zip(stamps, moments, strict=True):
        try:
            assert calendar(stamp).replace(tzinfo=None) == moment
        except InvalidInputError as error:
            assert "ambiguous" in str(error)
            assert all(each.day <= 12 for each in moments)


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("Messages and calls are end-to-end encrypted. Tap to learn more.", None),
        ('Ana changed the subject from "Trip" to "Trip: June"', None),
        ("Ana: <Media omitted>", None),
        ("Ana: <Multimedia omitido>", None),
        ("Ana: <미디어 파일 제외됨>", None),
        ("Ana: image omitted", None),
        ("Ana: This message was deleted", None),
        ("Ana: Se eliminó este mensaje.", None),
        ("Ana: null", None),
        ("Ana:", None),
        ("Ana: PTT-20240314-WA0001.opus (archivo adjunto)", None),
        ("Ana: IMG-20240314-WA0001.jpg (file attached)\nMy new boat", "My new boat"),
        ("Ana: The code is 4417 <This message was edited>", "The code is 4417"),
        ("Ana: Um acht <Diese Nachricht wurde bearbeitet.>", "Um acht"),
        ("Ana: <sigh>", "<sigh>"),
        ("Ana: Write to Bo <Bo de Wit>", "Write to Bo <Bo de Wit>"),
        ("Ana: I think this message was deleted", "I think this message was deleted"),
        ("Ana: My week:\n15.03.2024 10:00 - dentist", "My week:\n15.03.2024 10:00 - dentist"),
        ("Ana: He wrote\n[10:00, 13/03/2024] Bo: no", "He wrote\n[10:00, 13/03/2024] Bo: no"),
    ],
)
def test_androids_own_words_are_not_speech(load, rest, words):
    [session] = load(NAME, f"14/03/2024, 10:00 - Bo: Hi\n14/03/2024, 10:01 - {rest}\n")
    assert speech(session)[1:] == ([("Ana", words)] if words else [])
    assert speech(session)[0] == ("Bo", "Hi")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("\u200eMessages and calls are end-to-end encrypted. Only people in this chat can read them.", None),
        ("Messages and calls are end-to-end encrypted. Only people in this chat can read them.", None),
        ("\u200eAna added Bo", None),
        ("June: \u200eMessages and calls are end-to-end encrypted.", None),
        ("\u200e@Bo come at six", "@Bo come at six"),
        ("\u200ekuva jätetty pois", None),
        ("\u200e<attached: 00000012-PHOTO-2024-03-14-10-01-00.jpg>", None),
        ("Plan.pdf • \u200e5 pages \u200edocument omitted", None),
        ("My new boat \u200eimage omitted", "My new boat"),
        ("At nine \u200e<Viestiä muokattiin>", "At nine"),
        ("\u200ePOLL:\nWhen?\n\u200eOPTION: June (1 vote)", "POLL:\nWhen?\nOPTION: June (1 vote)"),
        ("\u200fאני גרה בחיפה", "\u200fאני גרה בחיפה"),
    ],
)
def test_an_iphones_own_words_are_not_speech(load, body, words):
    text = f"[14/03/2024, 10:00:00] Bo: Hi\r\n\u200e[14/03/2024, 10:01:00] ~\u202fAna: {body}\r\n"
    [session] = load("_chat.txt", text)
    assert speech(session) == [("Bo", "Hi"), *([("Ana", words)] if words else [])]


def test_a_contact_may_have_any_name(load):
    names = ["Client", "🙂", "mum (new number)", 'Bo "the cook" de Wit', "the man who came about the roof"]
    [session] = load(NAME, "".join(f"14/03/2024, 10:00 - {name}: I live here.\n" for name in names))
    assert [(m.role, m.speaker) for m in session.messages] == [("user", name) for name in names]


def test_the_zip_names_the_chat(tmp_path):
    with zipfile.ZipFile(tmp_path / "WhatsApp Chat - Ana.zip", "w") as archive:
        archive.writestr("_chat.txt", "[14/03/2024, 10:00:00] Ana: Hi\r\n")
        archive.writestr("00000012-PHOTO.jpg", b"\xff\xd8\xff")
    [session] = read(tmp_path / "WhatsApp Chat - Ana.zip")
    assert (session.title, speech(session)) == ("WhatsApp Chat - Ana", [("Ana", "Hi")])


def long_chat(days):
    start = datetime(2021, 1, 13, 9)  # noqa: DTZ001
    moments = (start + timedelta(days=day, minutes=turn) for day in range(days) for turn in range(12))
    return "".join(f"{moment:%d/%m/%Y, %H:%M} - Ana: At {moment}\n" for moment in moments)


def test_a_long_chat_is_sessions_that_a_later_export_gives_again(load):
    earlier, later = load(NAME, long_chat(30)), load(NAME, long_chat(60))
    assert later[: len(earlier)] == earlier
    assert (later[0].id, later[-1].id) == (NAME[:-4], f"{NAME[:-4]}:2021-03-13-0900")
    assert {len(session.messages) for session in later[1:]} == {12}
    assert len(speech(*later)) == 60 * 12


def test_a_log_is_no_chat(load):
    found = load("run.txt", "14/03/2024 10:00:00 - INFO: started\n14/03/2024 10:00:01 - INFO: stopped\n")
    assert not any(hasattr(each, "messages") or isinstance(each, Problem) for each in found)


@pytest.mark.parametrize("label", ["User", "Assistant"])
def test_another_programs_log_keeps_its_roles(load, label):
    [session] = load("log.txt", f"[14/03/2024 10:00] Ana: One\n[14/03/2024 10:01] {label}: Two\n")
    assert [(turn.role, turn.speaker) for turn in session.messages] == [
        ("user", "Ana"),
        (label.lower(), None),
    ]
