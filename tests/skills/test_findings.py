from tests.support.findings import found
from tests.support.homes import write_skill


def test_a_skill_is_broken_if_it_was_meant_to_load(home, api):
    write_skill(home, "fine")
    write_skill(home, "elsewhere", "name: elsewhere\ndescription: Amiga.\nplatforms: [amiga]")
    write_skill(home, ".archive/old", "name: 1\ndescription: Old.")
    assert found(api) == []
    write_skill(home, "numbered", "name: 2048\ndescription: A game.")
    write_skill(home, "twin", "name: fine\ndescription: Refused, as is the first.")
    write_skill(home, "colon", "name: colon\ndescription: Use when: ever")
    assert found(api) == [
        ("skill_broken", "warning", "fine"),
        ("skill_broken", "warning", "numbered"),
        ("skill_broken", "info", "colon"),
    ]
