"""Whatever is done to a home, its total is what was spent in it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.examples import examples
from tests.support.maintenance import MaintainedHome

pytestmark = pytest.mark.slow

NAMES = "ada", "bob", "cy"
COMMANDS = (
    *["spend"] * 4, "prune", "rotate", "create", "clone", "export_and_import", "rename", "delete",
    "move", "backup", "restore", "restart",
)  # fmt: skip


def play(home, rng, command):
    name, free = rng.choice(home.names()), [each for each in NAMES if each not in home.names()]
    match command:
        case "spend":
            session = rng.choice([None, 0, 0, 0, 1])
            home.spend(name, session, usd=rng.randint(1, 9), logged=rng.random() < 0.8)
        case "prune" | "rotate":
            getattr(home, command)(name)
        case "create" if free:
            home.create(rng.choice(free))
        case "clone" | "export_and_import" if free:
            getattr(home, command)(name, rng.choice(free))
        case "rename" if free and name != "default":
            home.rename(name, rng.choice(free))
        case "delete" if name != "default":
            home.delete(name)
        case "move" | "restart":
            getattr(home, command)(rng.random() < 0.5)
        case "backup":
            home.backup()
        case "restore" if home.backups:
            home.restore(rng.randrange(len(home.backups)))


@examples(8)
@given(st.randoms(use_true_random=True))
def test_any_sequence_of_commands_keeps_the_total(tmp_path_factory, rng):
    folder = tmp_path_factory.mktemp("maintained")
    home, played = MaintainedHome(folder, folder / "state"), []
    for command in "spend", *rng.choices(COMMANDS, k=24):
        play(home, rng, command)
        played.append(command)
        total = home.costs().overall
        spent = home.spent.api_calls, home.spent.total_tokens, pytest.approx(home.spent.cost_usd)
        assert (total.api_calls, total.total_tokens, total.cost_usd) == spent, played
    home.restart()
