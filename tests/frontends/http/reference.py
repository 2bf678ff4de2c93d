"""Rewrites the route reference in spec/http.md: `python -m tests.frontends.http.reference`."""

from pathlib import Path

from claimgraph_http.app import endpoints
from claimgraph_http.openapi import OPEN_ROUTES, least_role

PAGE = Path(__file__).parents[3] / "spec" / "http.md"
MARK = "<!-- Generated from here on: python -m tests.frontends.http.reference -->\n"
_POT = "/pots/{pot}/"


def current_page():
    store = [
        f"| `GET {path}` | no token | {summary} |" for path, (summary, _) in OPEN_ROUTES.items()
    ]
    by_name = {}
    for endpoint in endpoints():
        by_name.setdefault((endpoint.path.startswith(_POT), endpoint.name), []).append(endpoint)
    pot = []
    for (in_pot, _), same in sorted(by_name.items()):
        routes = "<br>".join(f"`{one.method} {one.path.removeprefix(_POT)}`" for one in same)
        (pot if in_pot else store).append(
            f"| {routes} | {least_role(same[0])} | {same[0].summary} |"
        )
    head = ["", "| Route | Least role | What it does |", "|---|---|---|"]
    lines = ["", "### The store", *head, *store, "", f"### Under `{_POT}`", *head, *pot, ""]
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(current_page())
