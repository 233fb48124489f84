"""Reads a report and its figures as their viewer would."""

from functools import cached_property
from html.parser import HTMLParser
from itertools import takewhile
from xml.etree import ElementTree

import pytest

from abide_assets.reporting.figures import files
from abide_assets.reporting.report.methods import paragraphs
from abide_assets.reporting.report.page import write_report
from abide_assets.reporting.shown import Shown


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.figures, self._pieces = set(), [], []
        self.feed(path.read_text(encoding="utf-8").partition("</head>")[2])
        self.text = " ".join(" ".join(self._pieces).split())
        self._folder = path.parent / "figures"

    @cached_property
    def drawn(self):
        """Each figure's texts."""
        return {
            name: texts_in((self._folder / f"{name}.svg").read_bytes()) for name in self.figures
        }

    @property
    def everything(self):
        pieces = [piece for texts in self.drawn.values() for piece in texts]
        return " | ".join(filter(str.strip, [*self._before_references, *pieces]))

    @property
    def _before_references(self):
        return takewhile(lambda piece: "References." not in piece, self._pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "figure":
            self.figures.append(dict(attributes)["id"])

    def handle_data(self, data):
        self._pieces.append(data)


def in_this_process(function, tasks, *progress):
    return [function(task) for task in tasks]


def report_of(analysis):
    """Draws without workers, so that a warning fails the test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "spread", in_this_process)
        return Page(write_report(analysis))


def methods_text(analysis):
    return " ".join(paragraphs(Shown(analysis)).values())


def texts_in(svg):
    """`svg` is a file's bytes."""
    nodes = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(node.itertext()) for node in nodes]
