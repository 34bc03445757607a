"""Coding agents' and chat assistants' histories: what was kept, said once, and typed or shown."""

import gzip
import json
import random
from datetime import timedelta

import pytest

from kgmem.formats import read
from kgmem.formats.side_files import why_nobodys_words
from tests.formats.logs import (
    JANUARY,
    JUNE,
    MARCH,
    NO_PARENT,
    assistant,
    chatgpt_export,
    claude_export,
    code_log,
    command,
    event,
    exchange,
    header,
    item,
    result,
    rollback,
    rollout,
    said,
    speech,
    use,
    user,
    uuid7,
)
from tests.support.chats import saved

OPENING = [user("a", None, "Hi."), assistant("b", "a", "Hello.")]
PORTO = [user("c", "b", "I live in Porto."), assistant("d", "c", "Porto, then.")]
SESSION = "3f2a9c1d-1111-4222-8333-444455556666"


@pytest.mark.parametrize(
    "between",
    [
        [],
        [{"type": "system", "subtype": "turn_duration", "uuid": "x", "parentUuid": "b"}],
        [user("x", "b", command("model", "small"))],
    ],
)
def test_a_rewind_drops_what_was_taken_back(load, between):
    again = [user("e", "x" if between else "b", "I live in Ghent."), assistant("f", "e", "Ghent, then.")]
    [session] = load("s1.jsonl", code_log(*OPENING, *PORTO, *between, *again))
    assert said(session) == ["Hi.", "Hello.", "I live in Ghent.", "Ghent, then."]


def test_a_command_can_take_a_prompts_place(load):
    again = [user("e", "b", command("review")), assistant("f", "e", "No faults.")]
    assert said(*load("s1.jsonl", code_log(*OPENING, *PORTO, *again))) == ["Hi.", "Hello.", "No faults."]


def test_a_rewind_to_the_first_prompt(load):
    [session] = load("s1.jsonl", code_log(*OPENING, *PORTO, user("e", None, "Start again.")))
    assert said(session) == ["Start again."]


@pytest.mark.parametrize(
    "later",
    [
        [  # parallel tools' results are siblings
            assistant("e", "d", [use("Read", "t1"), use("Read", "t2")]),
            user("f", "e", [result("one", "t1")]),
            user("g", "e", [result("two", "t2")]),
            user("z", "g", "Last."),
        ],
        [
            {"type": "system", "subtype": "compact_boundary", "uuid": "e", "parentUuid": None},
            user("f", "e", "They live in Porto.", isCompactSummary=True),
            user("z", "f", "Last."),
        ],
        [user("e", None, command("clear")), user("z", "e", "Last.")],
        [user("z", "lost", "Last.")],
        [user("z", "c", "Last.")],  # it skips the reply, as after an error
        [user("z", "d", "Last."), user("y", "b", command("exit"))],
        [assistant("e", None, []), user("z", None, "Last.")],
        [{**PORTO[0], "parentUuid": "d"}, user("z", "d", "Last.")],  # written again, under a new time
    ],
)
def test_other_breaks_in_the_chain_drop_and_repeat_nothing(load, later):
    [session] = load("s1.jsonl", code_log(*OPENING, *PORTO, *later))
    assert said(session) == ["Hi.", "Hello.", "I live in Porto.", "Porto, then.", "Last."]


@pytest.mark.parametrize("seed", range(10))
def test_any_run_of_rewinds_leaves_what_the_user_last_saw(load, seed):
    choose, screen = random.Random(seed), []
    code, codex, claude = [], [header("s1")], []
    for n in range(15):
        back = choose.choice([0, 0, 0, 1, 2, 4])
        del screen[max(0, len(screen) - 2 * back) :]
        parent, ask, reply = screen[-1] if screen else None, f"ask{n}", f"reply{n}"
        code += [user(ask, parent, ask), assistant(reply, ask, reply)]
        codex += [rollback(back), *exchange(ask, reply)]
        claude += [(ask, parent or NO_PARENT, "human", ask), (reply, ask, "assistant", reply)]
        screen += [ask, reply]
    for log in (code_log(*code), rollout(*codex), claude_export(*claude)):
        assert said(*load("s1.jsonl", log)) == screen


def test_a_retry_in_claudes_export_keeps_the_reply_that_was_answered(load):
    turns = [
        ("a", NO_PARENT, "human", "Hi."),
        ("b", "a", "assistant", "One."),
        ("c", "a", "assistant", "Two."),
    ]
    assert said(*load("c.json", claude_export(*turns))) == ["Hi.", "Two."]
    assert said(*load("c.json", claude_export(*turns, ("d", "b", "human", "Yes.")))) == [
        "Hi.",
        "One.",
        "Yes.",
    ]


@pytest.mark.parametrize("parent", [None, NO_PARENT])
def test_claudes_export_with_links_never_filled_in_is_read_whole(load, parent):
    turns = [(text, parent, ("human", "assistant")[n % 2], text) for n, text in enumerate("abcd")]
    assert said(*load("c.json", claude_export(*turns))) == list("abcd")


def test_a_rollback_counts_a_picture_as_a_turn_and_context_as_none(load):
    picture = item("message", role="user", content=[{"type": "input_image", "image_url": "data:,"}])
    context = item("message", role="user", content="<turn_aborted>Stopped.</turn_aborted>")
    log = rollout(
        header("s"), *exchange("Hi."), picture, event("agent_message", message="A cat."), context, rollback(1)
    )
    assert said(*load("r.jsonl", log)) == ["Hi.", "Noted."]


@pytest.mark.parametrize("forked", [False, True])
def test_a_resumed_or_forked_log_leaves_its_copies_to_the_first(tmp_path, forked):
    copies = [*OPENING, *PORTO]
    marks = {"sessionId": "s2", "forkedFrom": {"sessionId": "s1"}} if forked else {"sessionId": "s1"}
    own = user("e", "d", "And now?", cwd="/shed")
    later = saved(tmp_path / "s2.jsonl", code_log(*(copy | marks for copy in copies), own, session="s2"))
    first = saved(tmp_path / "s1.jsonl", code_log(*copies))
    assert list(map(said, read(tmp_path))) == [said(*read(first)), ["And now?"]]
    assert [session.metadata["cwd"] for session in read(tmp_path)] == ["/yard", "/shed"]
    first.unlink()
    assert len(said(*read(later))) == 5


PARENT, FORK = uuid7(JANUARY), uuid7(JUNE)
COPIED = [header(PARENT), *exchange("I live in Porto."), *exchange("Go on.")]


def fork(*, step=0.001, pause=60, parent=PARENT, copied=COPIED):
    own = exchange("Go on.", "Done.")
    opening = rollout(header(FORK, JUNE, forked_from_id=parent), *copied, start=JUNE, step=step)
    return opening + rollout(*own, start=JUNE + timedelta(seconds=pause), step=5)


@pytest.mark.parametrize("timing", [{}, {"step": 3}, {"pause": 0.01}])
@pytest.mark.parametrize("place", ["sessions/2026/01/05", "sessions/2026/06/05", "archived_sessions"])
def test_a_codex_fork_leaves_its_copies_to_its_parent(tmp_path, place, timing):
    saved(tmp_path / place / f"rollout-2026-01-05T09-00-00-{PARENT}.jsonl", rollout(*COPIED))
    [session] = read(saved(tmp_path / f"sessions/2026/06/05/rollout-{FORK}.jsonl", fork(**timing)))
    assert (session.id, said(session), session.at.month) == (FORK, ["Go on.", "Done."], 6)


@pytest.mark.parametrize(
    "options", [{}, {"pause": 0.01}, {"copied": COPIED[1:]}, {"copied": COPIED + COPIED[:1]}]
)
def test_without_its_parent_a_forks_copies_keep_the_parents_date(load, options):
    [session] = load("fork.jsonl", fork(**options))
    assert [message.at.month for message in session.messages] == [1, 1, 1, 1, 6, 6]


def test_a_fork_leaves_its_copies_to_a_packed_parent_too(tmp_path):
    saved(tmp_path / f"rollout-1-{PARENT}.jsonl.gz", gzip.compress(rollout(*COPIED).encode()))
    assert said(*read(saved(tmp_path / "fork.jsonl", fork()))) == ["Go on.", "Done."]


def test_a_copied_turn_is_dated_by_its_own_id(load):
    copied = [header(PARENT), event("task_started", turn_id=uuid7(MARCH)), *exchange("I live in Porto.")]
    [session] = load("fork.jsonl", fork(copied=copied))
    assert [message.at.month for message in session.messages] == [3, 3, 6, 6]


def test_a_copy_with_no_date_is_not_speech(load):
    assert said(*load("fork.jsonl", fork(parent="unknown", copied=COPIED[1:]))) == ["Go on.", "Done."]


def test_a_fork_keeps_what_its_parent_rolled_back_later(tmp_path):
    saved(tmp_path / f"rollout-1-{PARENT}.jsonl", rollout(*COPIED, rollback(2)))
    [session] = read(saved(tmp_path / "fork.jsonl", fork()))
    assert (said(session)[0], session.messages[0].at) == ("I live in Porto.", JANUARY)


def test_a_compacted_codex_log_repeats_nothing(load):
    again = [record["payload"] for record in exchange("Hi.")]
    compacted = {"type": "compacted", "payload": {"message": "They said hi.", "replacement_history": again}}
    assert said(*load("r.jsonl", rollout(header("s"), *exchange("Hi."), compacted))) == ["Hi.", "Noted."]


@pytest.mark.parametrize(
    "above",
    [
        "# Context from my IDE setup:\n\n## Active selection of the file:\nI live in Oslo.\n## My request:\n",
        "# Context from my IDE setup:\r\n## My request:\r\nI live in Oslo.\r\n## My request for Codex:\r\n",
        "\n# Files mentioned by the user:\n\n## Oslo.png: /yard/Oslo.png\n\n## My request:\n",
        '<in-app-browser-context source="ambient-ui-state">Oslo</in-app-browser-context>\n## My request:\n',
        "<in-app-browser-context>Oslo</in-app-browser-context>",
        "# AGENTS.md instructions\n\n<INSTRUCTIONS>\nI live in Oslo.\n</INSTRUCTIONS>\n",
        "# AGENTS.md instructions for /yard\n\n<INSTRUCTIONS>\nI live in Oslo.\n</INSTRUCTIONS>\n",
        "Implement the following plan:\n\nOslo\n\nIf you need specific details from before exiting plan mode"
        ", read on.\n\nUser feedback on this plan: ",
    ],
)
def test_what_stands_above_a_request_is_kept_and_is_nobodys_words(load, above):
    for log in (
        rollout(header("s"), *exchange(f"{above}Fix it.")[:2]),
        code_log(user("a", None, f"{above}Fix it.")),
    ):
        [session] = load("s1.jsonl", log)
        assert [(m.role, "Oslo" in m.text) for m in session.messages] == [("system", True), ("user", False)]
        assert said(session) == ["Fix it."]


@pytest.mark.parametrize(
    "typed",
    [
        "# Background\nI live in Oslo.\n## My request:\nFind a dentist.",
        "Why is <in-app-browser-context>this</in-app-browser-context> in my log?",
        "# AGENTS.md instructions are too long, trim them.",
        "Implement the following plan:\nBuy milk.",
    ],
)
def test_a_prompt_that_only_looks_injected_is_kept(load, typed):
    assert said(*load("r.jsonl", rollout(header("s"), *exchange(typed)))) == [typed, "Noted."]


@pytest.mark.parametrize(
    ("path", "is_side_file"),
    [
        (f"/backup/yard/{SESSION}/tool-results/b1.txt", True),
        ("C:\\Users\\ana\\.claude\\projects\\yard\\s1\\tool-results\\page.md", True),
        (f"/backup/logs.zip/{SESSION}/subagents/agent-a1.meta.json", True),
        ("/home/ana/.codex/history.jsonl", True),
        (f"/home/ana/.claude/projects/yard/{SESSION}.jsonl", False),
        ("/home/ana/.claude/projects/yard/memory/MEMORY.md", False),
        ("/home/ana/.codex/sessions/2026/01/05/rollout-1.jsonl", False),
        ("/home/ana/notes/tool-results/drills.txt", False),
    ],
)
def test_an_agents_side_files_are_known(path, is_side_file):
    assert bool(why_nobodys_words(path)) == is_side_file


QUESTIONS = [{"id": "db", "question": "Which database?"}, {"id": "port", "question": "Which port?"}]
DIALOG = [
    ("assistant", "Which database?"),
    ("user", "Valkey"),
    ("assistant", "Which port?"),
    ("user", "81, or 82"),
]


@pytest.mark.parametrize("has_details", [True, False])
def test_answers_to_claude_codes_questions_are_the_users(load, has_details):
    answers = {"Which database?": "Valkey (Recommended)", "Which port?": "81, or 82"}
    pairs = ", ".join(f'"{question}"="{answer}"' for question, answer in answers.items())
    text = "Answered." if has_details else f"User has answered your questions: {pairs}. You can now continue."
    details = {"toolUseResult": {"questions": QUESTIONS, "answers": answers}} if has_details else {}
    asking = assistant("a", None, [use("AskUserQuestion", questions=QUESTIONS)])
    assert speech(*load("s1.jsonl", code_log(asking, user("b", "a", [result(text)], **details)))) == DIALOG


def test_answers_to_codexs_questions_are_the_users(load):
    answers = {"db": {"answers": ["Valkey"]}, "port": {"answers": ["user_note: 81, or 82"]}}
    asking = item(
        "function_call",
        name="request_user_input",
        call_id="t",
        arguments=json.dumps({"questions": QUESTIONS}),
    )
    answering = item("function_call_output", call_id="t", output=json.dumps({"answers": answers}))
    assert speech(*load("r.jsonl", rollout(header("s"), asking, answering))) == DIALOG

    pairs = json.dumps([{"question": "Which database?", "answer": "Valkey"}])
    reply = f"<send_user_message_question_reply>\n{pairs}\n</send_user_message_question_reply>"
    assert speech(*load("r.jsonl", rollout(header("s"), *exchange(reply)[:2]))) == DIALOG[:2]


def test_a_plan_its_request_and_the_reason_for_refusing_it_are_speech(load):
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:"
        "\nKeep the old name.\n\nNote: The user's next message may contain a correction."
    )
    log = code_log(
        user("a", None, command("model", "small")),
        user("b", "a", command("plan", "Move the tides to <b>Valkey</b>")),
        assistant("c", "b", [use("ExitPlanMode", plan="1. Rename it.")]),
        user("d", "c", [result(refusal)]),
        assistant("e", "d", [use("Bash", "t2", command="cat old.log")]),
        user("f", "e", [result(f"12: {refusal}", "t2")], toolUseResult={"answers": {"a": "b"}}),
    )
    assert speech(*load("s1.jsonl", log)) == [
        ("user", "Move the tides to <b>Valkey</b>"),
        ("assistant", "1. Rename it."),
        ("user", "Keep the old name."),
    ]


def test_claudes_artifacts_and_pasted_text_are_speech(load):
    pasted = {
        "attachments": [
            {"file_name": "", "extracted_content": "The lease ends in May."},
            {"file_name": "a.png"},
        ]
    }
    blocks = [
        use("artifacts", command="create", title="Letter", content="Dear Ilse,"),
        result("OK"),
        use("artifacts", command="update", old_str="Ilse", new_str="Ms Varga"),
        use("create_file", path="/home/claude/scratch.py", file_text="print(1)"),
        use("create_file", path="/mnt/user-data/outputs/notice.md", file_text="Notice"),
    ]
    turns = [("a", NO_PARENT, "human", "", pasted), ("b", "a", "assistant", blocks)]
    assert speech(*load("c.json", claude_export(*turns))) == [
        ("user", "```\nThe lease ends in May.\n```"),
        ("assistant", "Letter\n\nDear Ilse,"),
        ("assistant", "Ms Varga"),
        ("assistant", "Notice"),
    ]


def test_chatgpts_canvases_are_speech(load):
    export = chatgpt_export(
        ("assistant", "canmore.create_textdoc", json.dumps({"name": "Letter", "content": "Dear Ilse,"})),
        (
            "assistant",
            "canmore.update_textdoc",
            json.dumps({"updates": [{"pattern": ".*", "replacement": "Hi,"}]}),
        ),
        ("assistant", "canmore.update_textdoc", '{"updates": [{"patt'),
        ("assistant", "python", json.dumps({"content": "Not shown."})),
    )
    assert said(*load("c.json", export)) == ["Letter\n\nDear Ilse,", "Hi,"]


def test_a_session_keeps_the_folder_and_branch_that_it_began_in(load, fixtures):
    moved = user("c", "b", "Here.", cwd="/yard/shed", gitBranch="fix")
    codex = rollout(header("s", cwd="/yard", git={"branch": "main"}), *exchange("Hi."))
    for log in (code_log(*OPENING, moved), codex):
        assert load("s1.jsonl", log)[0].metadata == {"cwd": "/yard", "branch": "main"}
    assert next(read(fixtures / "codex.jsonl")).metadata == {"cwd": "/yard"}


def test_beliefs_rest_on_what_was_kept_and_is_the_users(memory, tmp_path):
    pasted = {"attachments": [{"extracted_content": "I live in Oslo."}]}
    rewound = [*OPENING, user("c", "b", "I live in Bath."), user("e", "b", "Never mind.")]
    saved(tmp_path / f"rollout-1-{PARENT}.jsonl", rollout(*COPIED))
    saved(tmp_path / "march.jsonl", rollout(header("m", MARCH), *exchange("I live in Ghent."), start=MARCH))
    saved(tmp_path / "elsewhere/fork.jsonl", fork())
    saved(tmp_path / "s1.jsonl", code_log(*rewound, start=JUNE))
    saved(
        tmp_path / "c.json",
        claude_export(("a", NO_PARENT, "human", "Sum up.", pasted)).replace("-01-", "-07-"),
    )
    memory.ingest(tmp_path)
    assert [fact.value for fact in memory.facts(predicate="lives_in")] == ["Ghent"]
    assert "Oslo" in memory.recall("Oslo")[0].text
