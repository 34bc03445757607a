"""What release 0.1.0 did to make export.jsonl, with the files laid out at FOLDER. Never make that again.

Each thing that was said holds one word of the form kept-N or gone-N. The latter were then forgotten.
"""

import json
import zipfile
from datetime import UTC, datetime, timedelta

FOLDER = "/srv/chats"


def slack(seconds, user, text, **more):
    return {"type": "message", "user": user, "text": text, "ts": f"{1710410400 + seconds}.000100"} | more


def telegram(id, text, unix=True):
    message = {"id": id, "type": "message", "date": f"2024-03-14T20:0{id}:00", "from": "Ana", "text": text}
    return message | ({"date_unixtime": str(1710442800 + 60 * id)} if unix else {})


def telegram_chat(id, *messages):
    return {"name": "Ana", "type": "personal_chat", "id": id, "messages": messages}


def long_chat():
    lines = []
    for number in range(104):
        at = datetime(2021, 1, 13, 9, tzinfo=UTC) + timedelta(days=4 * max(number - 99, 0), minutes=number)
        text = {0: "kept-1", 101: "kept-2", 102: "gone-1"}.get(number, "ok")
        lines.append(f"{at:%d/%m/%Y, %H:%M} - Ana: {text}\n")
    return "".join(lines)


THREAD = "1710410460.000100"
READ_RIGHT = {
    "plain.txt": "14/03/2024, 10:00 - Ana: kept-3\nand more\n15/04/2024, 10:01 - Bo de Wit: kept-4\n",
    "iphone/_chat.txt": "[14/03/2024, 10:00:05] Ana: kept-5\r\n[14/03/2024, 10:01:00] Bo: gone-2\r\n",
    "old/result.json": telegram_chat(5, telegram(1, "kept-6", False), telegram(2, "gone-3", False)),
    "guide.md": "---\ndate: 2024-03-14\n---\n# Boatyard\nkept-7\n## Launching\ngone-4\n",
    "talk.txt": "Ana: Are you kept-8?\nBo: I am kept-9.\n",
}
MISREAD = {
    "long.txt": long_chat(),
    "es.txt": (
        "14/3/24, 8:48 p. m. - Los mensajes y las llamadas están cifrados de extremo a extremo.\n"
        "14/3/24, 8:49 p. m. - Ana: Vivo en kept-10 <Se editó este mensaje.>\n"
        "14/3/24, 8:50 p. m. - Bo: gone-5 <Se editó este mensaje.>\n"
        "14/3/24, 8:51 p. m. - Bo: <Multimedia omitido>\n"
    ),
    "result.json": telegram_chat(
        7,
        telegram(1, ["The kept-11 is ", {"type": "bold", "text": "4417"}]),
        telegram(2, ["The gone-6 is ", {"type": "bold", "text": "9021"}]),
        telegram(3, "kept-12"),
    ),
    "slack/users.json": [{"id": "U1", "name": "ana", "real_name": "Ana"}, {"id": "U2", "name": "bo"}],
    "slack/general/2024-03-14.json": [
        slack(0, "U2", "<@U2> has joined the channel", subtype="channel_join"),
        slack(60, "U1", "<@U2> kept-13", thread_ts=THREAD),
        slack(120, "U1", "<@U2> gone-7"),
        slack(180, "U1", "kept-14"),
    ],
    "slack/general/2024-03-15.json": [
        slack(86400, "U2", "kept-15", thread_ts=THREAD),
        slack(86460, "U2", "gone-8", thread_ts=THREAD),
    ],
    "slack/yard/2024-03-14.json": [slack(5, "U2", "kept-16")],
    "zoom.txt": (
        "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000\nAna: I am kept-17.\n\n"
        "2\n00:00:03.000 --> 00:00:04.000\nBo: I am gone-9.\n\n"
        "3\n00:00:05.000 --> 00:00:06.000\nAna: I am kept-18.\n\n"
        "4\n00:00:07.000 --> 00:00:08.000\nBo: I am kept-19.\n"
    ),
    "otter.txt": "Ana Ruiz  0:03\nI am kept-20.\n\nBo  0:09\nI am kept-21.\n",
    "private.txt": "Ana Ruiz  0:03\nI am gone-10.\n\nBo  0:09\nI am gone-11.\n",
    "headed.md": "## User\nkept-22\n## Assistant\nkept-23\n## User\ngone-12\n",
    "house.txt": "Plumber: Dan kept-24\nBins: go out kept-25\n",
    "safe.txt": "Safe: behind gone-13\nKeys: under gone-14\n",
    "Ilse Varga.md": "---\ntags:\n  - kept-26\n---\n## Birthday\nkept-27\n## Health\ngone-15\n",
    "page.txt": "<!DOCTYPE html><html><body><p>It is <b>kept-28</b></p></body></html>",
    "letter.txt": "<!DOCTYPE html><html><body><p>It is <b>gone-16</b></p></body></html>",
}
PACKED = {
    "_chat.txt": "[14/3/24, 8:49:00 p. m.] Ana: kept-29\r\n[14/3/24, 8:50:00 p. m.] Bo: gone-17\r\n"
    "\u200e[14/3/24, 8:51:00 p. m.] Bo: \u200eimage omitted\r\n",
}


def lay_out(folder):
    for part, files in (("right", READ_RIGHT), ("wrong", MISREAD)):
        for name, content in files.items():
            path = folder / part / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    with zipfile.ZipFile(folder / "wrong/WhatsApp Chat - Ana.zip", "w") as archive:
        for name, content in PACKED.items():
            archive.writestr(name, content)


def forget_some(memory):
    for message in memory.messages():
        if "gone-" in message.text:
            memory.forget(message_id=message.id)
    for document in memory.documents():
        if "gone-" in document.text:
            memory.forget(document_id=document.id)
