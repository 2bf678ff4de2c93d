"""A source that still holds what an admin has erased."""

from tests.plugins.sources.inputs import claims, component, notes, stored, write

NEEDS = "service:a DEPENDS_ON service:b"


def catalog(folder, *more):
    needs = component("a", owner="user:zq-lee", dependsOn=["component:b"])
    write(folder / "catalog-info.yaml", needs, component("b", owner="user:zq-lee"), *more)


def test_an_erased_entity_stays_out_and_the_rest_goes_on(pot, backstage, folder):
    catalog(folder)
    backstage()
    pot.erase("person:zq-lee", confirm=True)
    before = stored(pot)

    again = backstage(approved_by="ana")

    assert (again.status, len(notes(again)["erased"])) == ("unchanged", 2)
    assert stored(pot) == before
    catalog(folder, component("c", owner="user:zq-lee", dependsOn=["component:b"]))
    assert backstage().status == "committed"
    assert claims(pot) == [NEEDS, "service:c DEPENDS_ON service:b"]
    assert b"zq-lee" not in b"".join(stored(pot).values())


def test_an_erased_claim_comes_back_only_through_a_review(pot, backstage, folder):
    catalog(folder)
    backstage()
    [key] = (
        one.claim.claim_key for one in pot.why("service:a").claims if ":b:" in one.claim.claim_key
    )
    pot.erase(key, confirm=True)
    assert backstage().status == "unchanged"
    assert backstage(reconsider=True).status == "review_required"
    assert NEEDS not in claims(pot)
    assert backstage(approved_by="ana").status == "committed"
    assert NEEDS in claims(pot)
    assert "erased" not in notes(backstage())


def test_an_erased_author_stays_out_of_a_history(pot, git, repo):
    repo.commit("first", {"a.py": ""})
    git()
    pot.erase("person:ana@example.com", confirm=True)
    repo.commit("second", {"b.py": ""}, at="2026-01-02T00:00:00Z")
    report = git()
    assert (report.ok, "erased" in notes(report), report.plans) == (True, True, [])
    assert b"ana@example.com" not in b"".join(stored(pot).values())
    assert git().status == "unchanged"
