"""Prints a run's tables and draws its chart, or puts both in the manual."""

import argparse
from pathlib import Path

from chart import svg
from results import Results
from tables import markdown

START = "<!-- `make bench-docs` writes from here. -->\n"
END = "<!-- It writes up to here. -->\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--page", type=Path, help="the page whose figures to replace")
    arguments = parser.parse_args()
    if not arguments.results.is_file():
        parser.error(f"there is no {arguments.results}: run `make bench` first")
    results = Results(arguments.results)
    if page := arguments.page:
        before, _, rest = page.read_text().partition(START)
        _, end, after = rest.partition(END)
        if not end:
            parser.error(f"{page} lacks the two comments that mark its figures")
        page.write_text(f"{before}{START}\n{markdown(results)}\n{END}{after}")
    else:
        print(markdown(results))
    chart = (page or arguments.results).with_suffix(".svg")
    chart.write_text(svg(results))
    print(f"The chart is {chart}.")


main()
