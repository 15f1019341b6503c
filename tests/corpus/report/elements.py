"""Prints the kinds of element and attribute in an HTML file, and fails if one is left open."""
import sys
from html.parser import HTMLParser
from pathlib import Path


class Elements(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.attributes: set[str] = set()
        self.open: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        if tag != "meta":
            self.open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        assert self.open.pop() == tag


page = Elements()
page.feed(Path(sys.argv[1]).read_text(encoding="utf-8"))
assert not page.open, page.open
print(*sorted(page.tags))
print(*sorted(page.attributes))
