"""What results say beyond their verdict."""

import pytest

import claimgraph
from tests.payloads import link, upsert, write

CLAIMS = [link(f"service:a DEPENDS_ON service:s{n}") for n in range(3)]


def test_a_report_tells_how_much_it_answers_for(pot):
    write(pot, *CLAIMS, link("service:a USES datastore:pg", confidence=0.1))
    metrics = pot.quality().metrics
    assert (metrics.scanned_claims, metrics.scanned_entities) == (4, 5)
    assert metrics.quality_reports["stale-facts"].metrics.scanned_claims == 4
    assert (metrics.backend_quality.status, metrics.backend_quality.claim_count) == ("watch", 4)
    narrowed = pot.quality(subgraph="debugging").metrics
    assert (narrowed.scanned_claims, narrowed.backend_quality) == (None, None)
    assert pot.quality("stale-facts").metrics.backend_quality is None


def test_a_verified_bulk_run_gives_the_status_of_the_whole_pot(pot):
    write(pot, link("service:a USES datastore:pg", confidence=0.1))
    checked = pot.bulk_apply(CLAIMS, chunk_size=2, verify=True).verification
    assert (checked.pot_id, checked.status, checked.backend_ready) == ("demo", "ok", True)
    assert (checked.readback_count, checked.counts.claims) == (3, 4)
    assert checked.quality.status == "watch"


def test_a_bulk_run_whose_status_cannot_be_read_still_reports(pot, monkeypatch):
    def gone(_pot):
        raise claimgraph.StoreError("gone")

    monkeypatch.setattr(claimgraph.Pot, "status", gone)
    run = pot.bulk_apply(CLAIMS, verify=True)
    checked = run.verification
    assert (run.status, checked.status, checked.backend_ready) == ("committed", "partial", False)


@pytest.mark.parametrize("name", ["zqslug", "pat-lee", "支付超时", "é"])
def test_an_erasure_lists_every_fact_that_keeps_the_name(pot, name):
    bug = f"bug_pattern:{name}"
    others = [link(f"service:a DEPENDS_ON service:s{n}") for n in range(30)]
    key = f"bug-fix:{name}:abc"
    write(pot, link(f"{bug} REPRODUCES service:a"))
    receipt = write(pot, *others, idempotency_key=key)
    write(
        pot,
        upsert("service:prose", summary=f"About {name.replace('-', ' ').upper()}."),
        upsert(f"fix:{name}-2"),
        upsert("service:longer", summary=f"{name}s"),
        upsert("service:struck", summary=f"See {bug}"),
    )
    expected = {*receipt.claim_keys, "service:prose", f"fix:{name}-2"}
    assert set(pot.erase(bug).same_text_in) == expected
    assert set(pot.erase(bug, confirm=True).same_text_in) == expected


def test_a_relation_has_the_original_name_of_each_claim(pot):
    names = ("PAGES", "ASKS")
    named = [link("service:a RELATED_TO team:b", extra={"original_edge_type": n}) for n in names]
    write(pot, *named, link("service:a RELATED_TO team:c"))
    found = {r.to_key: r.original_edge_types for r in pot.neighborhood("service:a").relations}
    assert found == {"team:b": ("ASKS", "PAGES"), "team:c": ()}


def test_history_says_when_nothing_matches(pot):
    write(pot, *CLAIMS)
    assert pot.history(entity="service:a").detail is None
    assert "nothing" in pot.history(entity="service:z").detail


def test_a_bad_known_at_tells_of_snapshot_ids(pot):
    with pytest.raises(claimgraph.UsageError, match=r"known_at: 'junk' .* snapshot id"):
        pot.neighborhood("service:a", known_at="junk")
