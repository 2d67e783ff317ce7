import pytest

from hermes_watch.demo.files import write


def memory(api):
    return api.by("store", "memory")["memory"]


def test_entries_are_trimmed_and_counted_without_repeats(home, api):
    write(home / "memories/MEMORY.md", " one \n§\n\n§\n§ 4 applies\n§\none\n§\n🚀\n")
    store = memory(api)
    assert store["entries"] == ["one", "§ 4 applies", "🚀"]
    assert store["chars"] == 3 + 11 + 1 + 2 * 3


def test_a_missing_file_is_empty_under_the_default_limits(api):
    stores = api.by("store", "memory")
    assert [(s["entries"], s["chars"], s["limit"]) for s in stores.values()] == [
        ([], 0, 2200),
        ([], 0, 1375),
    ]
    assert api.problems("memory") == {}


def test_each_profile_has_its_own_limits_and_soul(home, api):
    write(home / "profiles/work/config.yaml", "memory: {user_char_limit: 50, memory_enabled: no}")
    write(home / "profiles/work/SOUL.md", "Be brief.")
    page = api.get("memory", profile="work")
    assert [(s["limit"], s["enabled"]) for s in page["items"]] == [(2200, False), (50, True)]
    assert [(soul["profile"], soul["text"]) for soul in page["souls"]] == [("work", "Be brief.")]
    assert api.column("memory", "profile") == ["default", "default", "work", "work"]


def test_a_limit_that_is_not_a_number_is_unknown_and_named(home, api):
    write(home / "config.yaml", "memory: {memory_char_limit: lots}")
    assert memory(api)["limit"] is None
    assert api.problems("memory") == {"config.yaml": "corrupt"}


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_that_is_not_utf8_is_unknown_and_never_empty(home, api, encoding):
    (home / "memories").mkdir()
    (home / "memories/MEMORY.md").write_text("café\n§\ntwo", encoding=encoding)
    assert memory(api)["chars"] is None
    assert "Save it as UTF-8" in api.get("memory")["problems"][0]["message"]


def test_a_link_from_the_soul_to_a_secret_is_not_followed(home, api):
    write(home / ".env", "KEY=hunter2")
    (home / "SOUL.md").symlink_to(home / ".env")
    assert "hunter2" not in api.http.get("/api/memory").text
    assert api.problems("memory") == {"SOUL.md": "unreadable"}
