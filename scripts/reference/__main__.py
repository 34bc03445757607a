from scripts.reference import FOLDER, pages

FOLDER.mkdir(exist_ok=True)
for path, text in pages().items():
    path.write_text(text, encoding="utf-8")
    print(f"Wrote docs/reference/{path.name}")
