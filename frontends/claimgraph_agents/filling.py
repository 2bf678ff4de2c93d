"""Filling a pot from a checkout: every source that finds something, and then the vectors."""

from datetime import UTC, datetime, timedelta

from attrs import Factory, define

from claimgraph import ClaimgraphError, MissingExtraError, Pot, Registry, SourceKind, StoreError
from claimgraph.checkout import Checkout
from claimgraph.plugin import counted
from claimgraph.results import IngestReport, NoteGroup
from claimgraph_cli.reply import Step
from claimgraph_cli.screen import Screen, progress_bar

RECENT_COMMITS, RECENT_DAYS = 500, 90


@define
class Filled:
    """What filling a pot did, or in a dry run would do."""

    repo: str | None
    """The repository's name, without `repo:`."""
    sources: list[IngestReport] = Factory(list)
    mode: str | None = None
    """How the pot matches, `meaning` or `words`, if that was looked at."""
    problems: list[str] = Factory(list)
    """Each leaves a pot that works."""

    @property
    def warnings(self) -> list[str]:
        """The problems, and the parts that were left out for a credential, which is no fault."""
        leaks = (
            _in_brief(report, group)
            for report in self.sources
            for group in report.notes
            if group.code == "credential" and not group.is_fault
        )
        return [*self.problems, *leaks]


def fill(
    pot: Pot,
    checkout: Checkout,
    registry: Registry,
    *,
    repo: str | None,
    since: str | None = None,
    dry_run: bool = False,
) -> Filled:
    """Run the sources. With no `repo`, the pot tells which repository this is, by its history."""
    filled = Filled(repo)
    for kind in sorted(registry.sources, key=lambda kind: (kind.name != "git", kind.name)):
        try:
            if not (kind.finds and kind.finds(checkout.root)):
                continue
            start = (since or _recent(checkout)) if "since" in kind.options else None
            report = _ingest(pot, checkout, kind, registry, filled.repo, start, dry_run)
        except StoreError:
            raise
        except ClaimgraphError as error:
            filled.problems.append(f"{kind.name}: {error.message}")
            continue
        filled.repo = report.name
        filled.sources.append(report)
        filled.problems += (_in_brief(report, group) for group in report.notes if group.is_fault)
    return filled


def _ingest(
    pot: Pot,
    checkout: Checkout,
    kind: SourceKind,
    registry: Registry,
    name: str | None,
    since: str | None,
    dry_run: bool,
) -> IngestReport:
    if name:  # the first source tells it, and cites no lines
        pot = pot.in_checkout(checkout, repo=f"repo:{name}")
    with progress_bar(kind.name) as advance:
        return pot.ingest(
            kind.name,
            checkout.root,
            name=name,
            since=since,
            dry_run=dry_run,
            registry=registry,
            on_progress=lambda run: advance(
                run.parts_read, max(run.parts_read, run.parts_expected)
            ),
        )


def _recent(checkout: Checkout) -> str | None:
    """Counted from the last commit, so that a quiet repository has a recent history too."""
    words = "rev-list", "--ignore-missing", "--timestamp", f"--max-count={RECENT_COMMITS}"
    listed = checkout.git.words(*words, "HEAD", "--")[::2]
    if not listed:
        return None
    now = datetime.now(UTC)
    times = [datetime.fromtimestamp(min(int(one), now.timestamp()), UTC) for one in listed]
    return max(min(times), max(times) - timedelta(days=RECENT_DAYS)).isoformat()


def _in_brief(report: IngestReport, group: NoteGroup) -> str:
    more = f" (and {group.count - 1:,} more)" if group.count > 1 else ""
    return f"{report.source}: {group.examples[0]}{more}"


def add_meaning(pot: Pot, filled: Filled) -> None:
    """Switch meaning on, if the extra is there and the model can be had."""
    filled.mode = "words"
    try:
        with progress_bar("Vectors") as advance:
            pot.embed(progress=advance)
    except MissingExtraError:
        return
    except ClaimgraphError as error:
        filled.problems.append(
            f"it matches by words until `claimgraph embed` works: {error.message}"
        )
    else:
        filled.mode = "meaning"


def show_filled(screen: Screen, filled: Filled) -> None:
    """A line for each source."""
    rows = [(report.source, _summary(report)) for report in filled.sources]
    screen.details([*rows, *([("matches by", filled.mode)] if filled.mode else [])])


def _summary(report: IngestReport) -> str:
    added = (
        counted(report.claims_asserted, "new claim") if report.claims_asserted else "nothing new"
    )
    return added + (
        f", {counted(len(report.waiting), 'plan')} for review" if report.waiting else ""
    )


def review_steps(filled: Filled) -> list[Step]:
    """What to type if a source has left plans."""
    is_waiting = any(plan.plan_id for report in filled.sources for plan in report.waiting)
    listing = ("graph", "plans", "--status", "review_required")
    return [Step("See what waits for review", listing)] if is_waiting else []
