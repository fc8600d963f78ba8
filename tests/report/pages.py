"""Reading a report as its reader would."""

import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.figures, self._words, self._figure = [], {}, [], None
        self.feed(html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag == "figure":
            self._figure = dict(attributes)["id"]
        elif tag == "img":
            self.figures[self._figure] = base64.b64decode(dict(attributes)["src"].partition(",")[2]).decode()

    def handle_data(self, data):
        if self.lasttag != "style":
            self._words.append(data)

    def labels(self, name):
        """The texts of a figure. Reading them also checks that it is sound XML."""
        return [text.text for text in ElementTree.fromstring(self.figures[name]).findall(".//{*}text")]


def only(tables, pattern):
    return {name: frame for name, frame in tables.items() if re.match(pattern, name)}
