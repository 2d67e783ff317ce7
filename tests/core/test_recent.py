from hermes_watch.core.recent import Recent


def test_the_value_used_longest_ago_goes_first():
    recent = Recent(2)
    recent.keep("a", 1)
    recent.keep("b", 2)
    recent.get("a")
    recent.keep("c", 3)
    assert [recent.get(key) for key in "abc"] == [1, None, 3]


def test_a_value_that_outgrows_the_limit_is_kept_alone():
    recent = Recent(4, len)
    recent.keep("short", "x")
    recent.keep("growing", "xx")
    recent.keep("growing", "x" * 9)
    assert (recent.get("short"), recent.get("growing")) == (None, "x" * 9)
