from hermes_watch.demo.files import write_json
from tests.support.findings import fill_user_memory, found, only


def test_memory_is_full_from_nine_tenths_of_its_own_limit(home, api):
    fill_user_memory(home, 1237)
    assert found(api) == []
    fill_user_memory(home, 1238)
    finding = only(api, "memory_full")
    assert finding["message"] == "USER.md is 90% full: 1,238 of 1,375 characters."
    *_, setting, limit = finding["command"].split()
    write_json(home / "config.yaml", {"memory": {setting.removeprefix("memory."): int(limit)}})
    assert found(api) == []
