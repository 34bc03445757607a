"""PDF, Word and HTML."""

import io
import sys
import zipfile

import pytest

from kgmem.formats import sources
from kgmem.formats.files import PassedOver

PAGE = """<!DOCTYPE html><html><head><title>Tide tables</title><style>p {color: red}</style></head>
<body><script>track()</script><h2>Launching</h2><!-- draft -->
<p>Use <a href="/x">gate_4</a> &amp; the <b>caf&eacute;</b> <img src="data:,x" alt="slipway"></p>
</body></html>"""


def pdf(*lines, gap=None, then_a_scan=False):
    """With `gap`, words are set that far apart with no space between them, and a tab opens a column."""
    if gap:
        lines = [line.replace(" ", f") -{gap} (").replace("\t", ") -9000 (") for line in lines]
    content = "BT /F 12 Tf 14 TL 72 720 Td " + "".join(f"[({line})] TJ T* " for line in lines) + "ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    if then_a_scan:
        objects[1] = "<</Type/Pages/Kids[3 0 R 6 0 R]/Count 2>>"
        picture = "BI /W 1 /H 1 /BPC 8 /CS /G ID x\nEI "
        objects.append("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 7 0 R/Resources<<>>>>")
        objects.append(f"<</Length {len(picture)}>>\nstream\n{picture}\nendstream")
    size = len(objects) + 1
    body, table = "%PDF-1.4\n", f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{body}{table}trailer\n<</Root 1 0 R/Size {size}>>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def docx(*paragraphs):
    """A paragraph that opens with # is a heading."""
    body = ""
    for text in paragraphs:
        style = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>' if text.startswith("#") else ""
        lines = (f'<w:t xml:space="preserve">{line}</w:t>' for line in text.lstrip("#").split("\n"))
        body += f"<w:p>{style}<w:r>{'<w:br/>'.join(lines)}</w:r></w:p>"
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", document)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "title"),
    [("index.html", "Tide tables"), ("Tide tables.txt", "Tide tables"), ("saved", "Tide tables (saved)")],
)
def test_a_saved_page_is_its_text(load, name, title):
    [document] = load(name, PAGE)
    assert (document.title, document.text) == (f"{title} > Launching", "Use gate_4 & the café slipway")


def test_a_page_saved_as_one_file(load):
    saved = (
        'From: <Saved by Blink>\nMIME-Version: 1.0\nContent-Type: multipart/related;\n\tboundary="b"\n\n--b\n'
        "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"
        "<p>The caf=C3=A9</p>\n--b--\n"
    )
    [document] = load("page.mhtml", saved)
    assert document.text == "The café"


def test_a_pdf(load):
    [document] = load("Lease.pdf", pdf("The rent is due on the fifth.", "The gate code is 4417."))
    assert (document.title, document.text) == (
        "Lease",
        "The rent is due on the fifth.\nThe gate code is 4417.",
    )


def test_a_tightly_set_pdf_with_a_table_keeps_its_spaces(load):
    sentence = "the rent is due on the fifth of every month"
    [document] = load("Lease.pdf", pdf(sentence, *["One\tOne\tOne"] * 5, gap=220))
    assert sentence in document.text


def test_a_scanned_page_among_others_is_named(tmp_path):
    (tmp_path / "Lease.pdf").write_bytes(pdf("The rent is due on the fifth.", then_a_scan=True))
    found = sources(tmp_path / "Lease.pdf")
    assert next(found).problem.place.endswith("Lease.pdf, page 2")
    read = next(found)
    assert read.source.whole
    assert [document.text for document in read.results] == ["The rent is due on the fifth."]


def test_prose_that_opens_with_a_tag_keeps_it(load):
    [note] = load("html tips.txt", "<p> opens a paragraph.")
    assert note.text == "<p> opens a paragraph."


def test_a_word_file(load):
    [document] = load("Lease.docx", docx("#Rent", "It is 900 € a month."))
    assert (document.title, document.text) == ("Lease > Rent", "It is 900 € a month.")


@pytest.mark.parametrize(
    "paragraphs",
    [
        ["Yard sync", "\nAna Ruiz   0:03\nI live in Oslo.", "\nBo   0:09\nSo do I."],
        ["0:0:3.0 --> 0:0:5.0\nAna Ruiz\nI live in Oslo.", "0:0:9.0 --> 0:0:9.9\nBo\nSo do I."],
    ],
)
def test_teams_transcript_in_word(load, paragraphs):
    [session] = load("sync.docx", docx(*paragraphs))
    assert [(m.speaker, m.text) for m in session.messages if m.is_speech] == [
        ("Ana Ruiz", "I live in Oslo."),
        ("Bo", "So do I."),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf(), "scan"),
        ("cut.pdf", pdf("Rent")[:60], "damaged"),
        ("fake.docx", "Plain words", "no DOCX file"),
        ("app.html", "<html><body><script>show()</script></body></html>", "no text"),
        ("letter.rtf", r"{\rtf1\ansi Dear Ana}", "markup"),
        ("feed.txt", '<?xml version="1.0"?><rss/>', "markup"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(load, name, content, cause):
    [problem] = load(name, content)
    assert cause in problem.reason


def test_without_the_extra_a_folders_documents_are_passed_over_with_the_line_to_type(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "markitdown", None)
    (tmp_path / "a.pdf").write_bytes(pdf("Rent"))
    (tmp_path / "b.html").write_text(PAGE)
    reasons = [each.problem.reason for each in sources(tmp_path) if isinstance(each, PassedOver)]
    assert ["kgmem[documents]" in reason for reason in reasons] == [True, True]
