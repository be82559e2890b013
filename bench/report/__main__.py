"""Prints a run's tables and draws its chart, or puts both in the manual."""

import argparse
from pathlib import Path

from chart import svg
from results import Results
from tables import bridge_markdown, markdown

START = "<!-- `make bench-docs` writes from here. -->\n"
BRIDGE_START = "<!-- `make bench-docs` writes the bridge's figures from here. -->\n"
END = "<!-- It writes up to here. -->\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--page", type=Path, help="the page whose figures to replace")
    arguments = parser.parse_args()
    if not arguments.results.is_file():
        parser.error(f"there is no {arguments.results}: run `make bench` first")
    results = Results(arguments.results)
    page, usual = arguments.page, markdown(results)
    for start, figures in ((START, usual), (BRIDGE_START, bridge_markdown(results))):
        if figures and page:
            before, _, rest = page.read_text().partition(start)
            _, end, after = rest.partition(END)
            if not end:
                parser.error(f"{page} lacks the two comments that mark its figures")
            page.write_text(f"{before}{start}\n{figures}\n{END}{after}")
        elif figures:
            print(figures)
    if usual:
        chart = (page or arguments.results).with_suffix(".svg")
        chart.write_text(svg(results))
        print(f"The chart is {chart}.")


main()
