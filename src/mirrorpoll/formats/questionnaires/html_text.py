"""Turn a survey platform's HTML into the plain text that prompts use.

The libraries for this would change prompts: html-text reads `<u>un</u>likely` as "un likely",
inscriptis adds spaces and bullets, and html2text adds Markdown's marks.
"""

import re
from html.parser import HTMLParser


class _TextCollector(HTMLParser):
    _NEW_LINE = frozenset({"br", "p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6"})

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_endtag(tag)
        self.hidden = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self.hidden = False
        self.parts.append("\n" if tag in self._NEW_LINE else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.parts.append(re.sub(r"\s+", " ", data))


def plain_text(html: str) -> str:
    """What a browser would show, with one line for each paragraph."""
    collector = _TextCollector()
    # The parser of some Python versions fails on `<![`, which Word leaves in pasted text.
    collector.feed(html.replace("<![", "<!"))
    collector.close()
    lines = "".join(collector.parts).replace("\u200b", "").split("\n")
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())
