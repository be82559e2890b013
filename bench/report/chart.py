"""The races as an SVG chart: a panel for each course, a bar for each entrant."""

from __future__ import annotations

from html import escape

from results import Results, number, rate
from tables import IN_MEMORY, JOURNALED, ROUND_TRIPS, ROUTED

COLUMNS = 2
PANEL_WIDTH = 460
LABEL_WIDTH = 160
BAR_WIDTH = 230
ROW_HEIGHT = 18
STYLE = (
    "text{font:12px sans-serif;fill:#222}.title{font-weight:bold}.name{text-anchor:end}"
    ".own{fill:#1f66b0}.peer{fill:#9aa3ad}.bare{fill:#e3c88f}line{stroke:#222}"
)


def kind(entrant: str) -> str:
    if entrant.startswith("IQR"):
        return "own"
    return "bare" if entrant.startswith("Bare") else "peer"


def panel(results: Results, course: str) -> tuple[list[str], int]:
    """Its elements and its height. The best entrant comes first."""
    is_time = course in ROUND_TRIPS
    figures = [
        (name, figure)
        for name in results.entrants(course)
        if (figure := results.figure(course, name, "p50" if is_time else "rate"))
    ]
    figures.sort(key=lambda pair: pair[1].median, reverse=not is_time)
    scale = BAR_WIDTH / max((figure.greatest for _, figure in figures), default=1)
    unit = "µs, shorter is better" if is_time else "messages a second"
    elements = [f'<text class="title" x="10" y="24">{escape(course)}: {unit}</text>']
    for row, (name, figure) in enumerate(figures):
        y = 42 + row * ROW_HEIGHT
        least, greatest = (LABEL_WIDTH + scale * end for end in (figure.least, figure.greatest))
        elements += [
            f'<text class="name" x="{LABEL_WIDTH - 6}" y="{y + 4}">{escape(name)}</text>',
            (
                f'<rect class="{kind(name)}" x="{LABEL_WIDTH}" y="{y - 7}" '
                f'width="{max(1, scale * figure.median):.1f}" height="14"/>'
            ),
            f'<line x1="{least:.1f}" x2="{greatest:.1f}" y1="{y}" y2="{y}"/>',
            (
                f'<text x="{greatest + 6:.1f}" y="{y + 4}">'
                f"{(number if is_time else rate)(figure.median)}</text>"
            ),
        ]
    return elements, 42 + len(figures) * ROW_HEIGHT


def svg(results: Results) -> str:
    names = (*IN_MEMORY, *ROUND_TRIPS, *JOURNALED, *ROUTED)
    courses = [name for name in names if results.entrants(name)]
    heights, body = [0] * COLUMNS, []
    for course in courses:
        elements, height = panel(results, course)
        column = heights.index(min(heights))
        place = f"translate({column * PANEL_WIDTH} {heights[column]})"
        body.append(f'<g transform="{place}">{"".join(elements)}</g>')
        heights[column] += height
    width, height = COLUMNS * PANEL_WIDTH, max(heights) + 30
    key = "A bar is the median turn; its line runs from the least to the greatest."
    return "\n".join(
        [
            (
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                f'viewBox="0 0 {width} {height}">'
            ),
            f"<title>IQR and its peers</title><style>{STYLE}</style>",
            f'<rect width="{width}" height="{height}" fill="#fff"/>',
            *body,
            f'<text x="10" y="{height - 10}">{key}</text>',
            "</svg>\n",
        ]
    )
