"""Builds HTML in which everything that is not an element is escaped."""

import html
from collections.abc import Iterable

from .results import printable


class Html(str):
    """Text that is markup already."""


def tag(name: str, /, *children: object, **attributes: str) -> Html:
    opening = "".join(
        f' {key.rstrip("_")}="{html.escape(printable(value))}"' for key, value in attributes.items()
    )
    if name in ("img", "meta"):
        return Html(f"<{name}{opening}>")
    inner = (each if isinstance(each, Html) else html.escape(printable(each)) for each in children)
    return Html(f"<{name}{opening}>{''.join(inner)}</{name}>")


def table(header: Iterable[object], rows: Iterable[Iterable[object]], kind: str = "") -> Html:
    head = tag("tr", *(tag("th", cell) for cell in header))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", head, *body, class_=kind), class_="scroll")


def bullets(items: Iterable[object], kind: str = "") -> Html:
    return tag("ul", *(tag("li", item) for item in items), class_=kind)
