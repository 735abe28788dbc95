"""As much of a language server client as the checks need."""

import json
import subprocess
from pathlib import Path
from typing import Any

# The server's state changed under the request, which may be sent again.
RETRY_CODES = (-32801, -32802)


class Editor:
    """One open file in a running rust-analyzer."""

    def __init__(self, server: subprocess.Popen[bytes], project: Path) -> None:
        assert server.stdin and server.stdout
        self._input, self._output = server.stdin, server.stdout
        self._count = 0
        file = project / "src/lib.rs"
        self.uri, self.text = file.as_uri(), file.read_text()
        self.request(
            "initialize",
            rootUri=project.as_uri(),
            capabilities={
                "workspace": {"workspaceEdit": {"documentChanges": True}},
                "experimental": {"serverStatusNotification": True},
            },
            initializationOptions={
                "checkOnSave": False,
                "cachePriming": {"enable": False},
            },
        )
        self._send(method="initialized", params={})
        while not (status := self._receive().get("params") or {}).get("quiescent"):
            pass
        assert status["health"] == "ok", status
        document = {"uri": self.uri, "languageId": "rust", "version": 0}
        self._send(
            method="textDocument/didOpen",
            params={"textDocument": document | {"text": self.text}},
        )

    def edit(self, text: str) -> None:
        """Replaces the file's text, without saving it."""
        self.text = text
        self._count += 1
        self._send(
            method="textDocument/didChange",
            params={
                "textDocument": {"uri": self.uri, "version": self._count},
                "contentChanges": [{"text": text}],
            },
        )

    def position(self, marked: str) -> dict[str, int]:
        """Where the `|` in `marked` is, in the one place that reads like the rest."""
        before, after = marked.split("|")
        assert self.text.count(before + after) == 1, marked
        lines = (self.text.split(before + after)[0] + before).split("\n")
        return {"line": len(lines) - 1, "character": len(lines[-1])}

    def ask(self, method: str, marked: str | None = None, **params: Any) -> Any:
        """Sends a request about the file, or about one place in it."""
        if marked:
            params["position"] = self.position(marked)
        return self.request(f"textDocument/{method}", textDocument={"uri": self.uri}, **params)

    def request(self, method: str, **params: Any) -> Any:
        while True:
            self._count += 1
            self._send(id=self._count, method=method, params=params)
            while "method" in (reply := self._receive()):
                pass
            if "error" not in reply:
                return reply["result"]
            assert reply["error"]["code"] in RETRY_CODES, reply

    def _send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self._input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._input.flush()

    def _receive(self) -> Any:
        header = self._output.readline()
        assert header, "rust-analyzer has stopped"
        self._output.readline()
        return json.loads(self._output.read(int(header.split(b":")[1])))
