"""Checks what an editor does inside `graph!`. Usage: check.py RUST_ANALYZER PROJECT"""

import re
import signal
import subprocess
import sys
from pathlib import Path

from lsp import Editor

TIME_LIMIT_SECONDS = 1200
LAST_EDGE = "publish -> END;"


def problems(editor: Editor) -> list[tuple[int, int, str]]:
    """The first line, last line and message of each error and warning."""
    return [
        (item["range"]["start"]["line"], item["range"]["end"]["line"], item["message"])
        for item in editor.ask("diagnostic")["items"]
        if item["severity"] <= 2
    ]


def a_right_graph_is_clean(editor: Editor) -> None:
    assert problems(editor) == [], problems(editor)


def definitions_are_found(editor: Editor) -> None:
    for mention, definition in [
        ("-> |draft -> review", "fn |draft("),
        ("else { |draft }", "fn |draft("),
        ("requires(|draft)", "fn |draft("),
        ("  |draft,", "fn |draft("),
        ("{ |gather }", "fn |gather("),
        ("= |upload", "fn |upload("),
        ("|review -> if", "|review = _"),
        ("{ |publish }", "|publish = upload"),
        ("if state.|approved {", "pub |approved: bool"),
        ("Blog::|Review", "|review = _"),
    ]:
        found = [place["range"]["start"] for place in editor.ask("definition", mention)]
        assert editor.position(definition) in found, (mention, found)


def renaming_reaches_every_mention(editor: Editor) -> None:
    for old, mention in [
        ("draft", "-> |draft -> review"),
        ("draft", "fn |draft("),
        ("gather", "{ |gather }"),
        ("review", "|review -> if"),
        ("publish", "{ |publish }"),
    ]:
        [change] = editor.ask("rename", mention, newName="renamed")["documentChanges"]
        edits = change["edits"]
        lines = editor.text.split("\n")
        for edit in sorted(edits, key=lambda e: -e["range"]["start"]["character"]):
            start, end = edit["range"]["start"], edit["range"]["end"]
            line = lines[start["line"]]
            lines[start["line"]] = (
                line[: start["character"]] + edit["newText"] + line[end["character"] :]
            )
        expected = re.sub(rf"\b{old}\b", "renamed", editor.text)
        assert "\n".join(lines) == expected, (mention, edits)


def a_half_typed_edge_marks_only_its_line(editor: Editor) -> None:
    whole, line = editor.text, editor.position("|" + LAST_EDGE)["line"]
    for typed in [
        "publish",
        "publish -",
        "publish ->",
        "publish -> EN",
        "publish -> if",
        "publish -> if state.",
        "publish -> if state.approved { END }",
        "publish -> match state.approved { true => }",
        "publish -> [",
        "publish -> for topic in",
    ]:
        closed = typed + "]" * typed.count("[")
        editor.edit(whole.replace(LAST_EDGE, closed))
        found = problems(editor)
        assert {problem[:2] for problem in found} == {(line, line)}, (typed, found)
        target = editor.ask("definition", "-> |draft -> review")[0]["range"]["start"]
        assert target == editor.position("fn |draft("), (typed, target)


def nodes_and_fields_are_completed(editor: Editor) -> None:
    whole = editor.text
    for typed, wanted in [
        ("publish -> rev|;", "review"),
        ("publish -> if state.| { END } else { review };", "approved"),
        ("publish -> if state.appr|", "approved"),
        ("publish -> if state.|", "approved"),
        ("publish -> match state.topics.first() { Some(t) if t.| => END, _ => END };", "len"),
    ]:
        editor.edit(whole.replace(LAST_EDGE, typed.replace("|", "")))
        offered = (editor.ask("completion", typed) or {}).get("items", [])
        labels = [item["filterText"] for item in offered]
        assert wanted in labels, (typed, labels)


def main() -> None:
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("rust-analyzer took too long"))
    signal.alarm(TIME_LIMIT_SECONDS)
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.argv[1]], stdin=pipe, stdout=pipe) as server:
        try:
            editor = Editor(server, Path(sys.argv[2]).resolve())
            saved = editor.text
            for check in [
                a_right_graph_is_clean,
                definitions_are_found,
                renaming_reaches_every_mention,
                a_half_typed_edge_marks_only_its_line,
                nodes_and_fields_are_completed,
            ]:
                editor.edit(saved)
                check(editor)
                print("ok:", check.__name__.replace("_", " "), flush=True)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
