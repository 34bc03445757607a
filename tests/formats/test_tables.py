"""Who spoke, and when, in tables as apps and spreadsheets save them."""

import ast
import re

import pytest

from kgmem.errors import InvalidInputError
from kgmem.formats import sources
from kgmem.formats.files import PassedOver


def said(session):
    return [(message.speaker or message.role, message.text) for message in session.messages]


@pytest.mark.parametrize(
    "table",
    [
        "Date Sent,Sent By,Message\n2024-03-14,Ana,One\n2024-03-15,Bo,Two\n",
        "Posted By;Comment\nAna;One\nBo;Two\n",
        "Name,Sender,Text\nYard,Ana,One\nYard,Bo,Two\n",
        "sender_id,body\nAna,One\nBo,Two\n",
        "From,Type,Text\nAna,Incoming,One\nBo,Outgoing,Two\n",
        "Name,Status,Text\nAna,sent,One\nBo,received,Two\n",
        "Name,Reply,Text\nAna,FALSE,One\nBo,TRUE,Two\n",
    ],
)
def test_the_speakers_column_is_found(load, table):
    [session] = load("t.csv", table)
    assert said(session) == [("Ana", "One"), ("Bo", "Two")]


@pytest.mark.parametrize(
    "table",
    [
        "Name,Type,Message\nAna,Received,One\nAna,Sent,Two\n",
        "Contact;Direction;Body\nAna;inbound;One\nAna;outbound;Two\n",
        "Sender,Type,Text\nAna,Incoming,One\nAna,Outgoing,Two\n",
        "Sender Name,Type,Text\nAna,Incoming,One\n,Outgoing,Two\n",
        "handle,is_from_me,text\nAna,0,One\nAna,1,Two\n",
        "address,type,body\nAna,1,One\nAna,2,Two\n",
        "Name,Typ,Text\nAna,Empfangen,One\nAna,Gesendet,Two\n",
    ],
)
def test_what_a_phone_sent_is_the_users(load, table):
    [session] = load("t.csv", table)
    assert said(session) == [("Ana", "One"), ("user", "Two")]


def test_a_row_that_names_no_one_is_not_the_users(load):
    [session] = load("t.csv", "speaker,text\nAna,One\n,Two\n")
    assert said(session) == [("Ana", "One"), ("Unknown", "Two")]


@pytest.mark.parametrize("header", ["Absender", "Caller", "Logged by", "col1", "Source", "Account Name"])
def test_an_unclear_table_shows_the_line_that_settles_it(load, header):
    table = f"{header},Message\nAna,One\nBo,Two\n"
    [problem] = load("t.csv", table)
    assert f"The column {header!r}" in problem.reason
    given = ast.literal_eval(re.search(r"columns=(\{.*\})", problem.reason)[1])
    assert said(*load("t.csv", table, columns=given)) == [("Ana", "One"), ("Bo", "Two")]
    assert said(*load("t.csv", table, columns={"speaker": ""})) == [("user", "One"), ("user", "Two")]


def test_a_diary_is_the_users(load):
    [session] = load("t.csv", "date,mood,steps,note\n2024-03-14,Calm,9000,One\n")
    assert said(session) == [("user", "One")]


def test_columns_name_any_header(load):
    table = "Export\nWann;Wer;Was;Antwort\n14.03.2024 18.45;Ana;One;Two\n"
    columns = {"time": "wann", "speaker": "Wer", "text": "Was", "reply": "Antwort"}
    for name in ("t.csv", "t.txt"):
        [session] = load(name, table, columns=columns)
        assert said(session) == [("Ana", "One"), ("assistant", "Two")]
        assert f"{session.at:%F %H:%M}" == "2024-03-14 18:45"
    [problem] = load("t.csv", table, columns=columns | {"speaker": "Von"})
    assert "'Von'" in problem.reason
    assert "'Wer'" in problem.reason


@pytest.mark.parametrize("columns", [{"talker": "Wer"}, {"speaker": 1}, ["speaker"]])
def test_bad_columns_are_refused(load, columns):
    with pytest.raises(InvalidInputError, match="columns"):
        load("t.csv", "speaker,text\nAna,One\n", columns=columns)


@pytest.mark.parametrize(
    "header",
    ["message,response", "User Message,AI Response", "prompt,completion", "User,Assistant", "input,output"],
)
@pytest.mark.parametrize("newest_first", [False, True])
def test_a_row_may_hold_two_turns(load, header, newest_first):
    rows = ["2024-03-14 10:00,Q1,An A1", "2024-03-14 10:00,Q2,An A2", "2024-03-14 10:05,Q3,"]
    [session] = load("t.csv", "\n".join([f"timestamp,{header}", *(rows[::-1] if newest_first else rows)]))
    assert [text for _, text in said(session)] == ["Q1", "An A1", "Q2", "An A2", "Q3"]
    assert [who for who, _ in said(session)] == ["user", "assistant"] * 2 + ["user"]


@pytest.mark.parametrize(
    ("rows", "order"),
    [
        (["3,user,c", "2,user,b", "2,user,a"], "abc"),
        (["2,user,c", "2,assistant,d", "1,user,a", "1,assistant,b"], "abcd"),
        (["2,assistant,d", "2,user,c", "1,assistant,b", "1,user,a"], "abcd"),
        (["3,user,a", "1,user,b", "2,user,c"], "abc"),
    ],
)
def test_only_rows_that_run_back_in_time_are_turned_round(load, rows, order):
    [session] = load("t.csv", "time,role,text\n" + "".join(f"2024-03-14 10:0{row}\n" for row in rows))
    assert "".join(text for _, text in said(session)) == order


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        ("2024-03-14;18.45", "18:45:00"),
        ("14.03.2024;18.45.10", "18:45:10"),
        ("14/03/2024;18h45", "18:45:00"),
        ("2024-03-14;18,4", "18:40:00"),
        ("2024-03-14;6.45 pm", "18:45:00"),
        ("2024-03-14;9", "09:00:00"),
        ("45365;0,78125", "18:45:00"),
        ("14.3.2024 18.45;", "18:45:00"),
        ("2024-03-14;2024-03-14 18:45", "18:45:00"),
    ],
)
def test_a_time_of_day_is_kept(load, cells, meant):
    [session] = load("t.csv", f"Date;Time;Name;Text\n{cells};Ana;One\n")
    assert f"{session.at:%F %T}" == f"2024-03-14 {meant}"


@pytest.mark.parametrize("time", ["evening", "25.70"])
def test_a_time_that_cannot_be_read_is_not_midnight(load, time):
    [problem] = load("t.csv", f"Date;Time;Name;Text\n2024-03-14;{time};Ana;One\n")
    assert time[:2] in problem.reason


@pytest.mark.parametrize(
    "table", ["item,price\nrope,4\n", "name,phone,notes\nAna,1,Owes me\n", "Absender,Text\nAna,One\n"]
)
def test_in_a_folder_an_unclear_table_is_passed_over(tmp_path, table):
    (tmp_path / "t.csv").write_text(table)
    [passed] = [each for each in sources(tmp_path) if isinstance(each, PassedOver)]
    assert "--columns" in passed.problem.reason


def test_a_note_that_opens_like_a_header_is_a_note(load):
    [note] = load("n.txt", "Question, answer\nThat is how the lesson goes.\n")
    assert note.text.endswith("lesson goes.")


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("activity", "running", "swimming"),
        ("course_name", "Algebra", "Physics"),
        ("department", "Sales", "Human Resources"),
        ("order number", "1001", "1002"),
        ("filename", "a.txt", "b.txt"),
        ("hotel", "Hilton", "Ibis"),
        ("city", "Oslo", "Rome"),
        ("type", "out", "in"),
        ("country", "IN", "US"),
        ("direction", "north", "east"),
        ("module", "system", "system"),
        ("user_id", "17", "17"),
        ("source", "web", "email"),
        ("Source", "iPhone", "Twitter"),
        ("response", "Accepted", "No response"),
    ],
)
def test_a_column_that_names_no_speaker_is_metadata(load, header, first, second):
    [session] = load("t.csv", f"text,{header}\nOne,{first}\nTwo,{second}\n")
    assert said(session) == [("user", "One"), ("user", "Two")]
    assert session.messages[0].metadata == {header: first}


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [("check", "in", "out"), ("stage", "sent", "draft"), ("product", "AI", "System")],
)
def test_a_chance_word_takes_no_row_from_its_speaker(load, header, first, second):
    [session] = load("t.csv", f"name,text,{header}\nAna,One,{first}\nBo,Two,{second}\n")
    assert said(session) == [("Ana", "One"), ("Bo", "Two")]
    assert {message.role for message in session.messages} == {"user"}


@pytest.mark.parametrize(
    ("header", "received", "sent"),
    [
        ("Type", "SMS Received", "SMS Sent"),
        ("Type", "In", "Out"),
        ("Folder", "Inbox", "Sent Items"),
        ("Tipo", "Recibidos", "Enviados"),
        ("Sent by me", "No", "Yes"),
    ],
)
def test_a_direction_is_known_however_it_is_worded(load, header, received, sent):
    [session] = load("t.csv", f"Name,{header},Message\nAna,{received},One\nAna,{sent},Two\n")
    assert said(session) == [("Ana", "One"), ("user", "Two")]


@pytest.mark.parametrize("table", ["is_bot,text\nfalse,One\ntrue,Two\n", "is_user,text\n1,One\n0,Two\n"])
def test_a_flag_may_give_the_role(load, table):
    assert said(*load("t.csv", table)) == [("user", "One"), ("assistant", "Two")]


@pytest.mark.parametrize(
    "table",
    [
        "contact,text\nAna,One\nBo,Two\n",
        "uid,text\nU01,One\nU02,Two\n",
        "Tenant,text\nAna Ruiz,One\nBo Li,Two\n",
        "Source,text\nAna,One\nMe,Two\n",
        "date,text\n2024-03-14,Ana: One\n2024-03-14,Bo: Two\n2024-03-14,Ana: Three\n",
    ],
)
def test_rows_that_seem_to_name_their_speakers_are_not_given_to_the_user(load, table):
    [problem] = load("t.csv", table)
    assert "--columns speaker=" in problem.reason


def test_the_line_to_type_guesses_no_speaker(load):
    [problem] = load("t.csv", "Datum;Absender;Nachricht\n14.03.2024;Ana;One\n")
    assert "--columns speaker=Absender --columns text=WHAT" in problem.reason


@pytest.mark.parametrize("cells", [("Accepted", "Declined"), ("Zugesagt", "Abgesagt")])
def test_a_status_is_no_assistants_turn(load, cells):
    [session] = load("t.csv", "name,message,response\nAna,One,{}\nBo,Two,{}\n".format(*cells))
    assert said(session) == [("Ana", "One"), ("Bo", "Two")]
    assert session.messages[0].metadata == {"response": cells[0]}


@pytest.mark.parametrize("header", ["name,message,response", "name,question,answer"])
def test_a_short_answer_is_still_a_turn(load, header):
    [session] = load("t.csv", f"{header}\nAna,Where is it?,Oslo\n")
    assert said(session) == [("Ana", "Where is it?"), ("assistant", "Oslo")]
