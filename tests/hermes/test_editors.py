"""A hand-edited file gives the same result however it was saved, or a message with the cause."""

import codecs

import pytest

from hermes_watch.errors import SettingsError, SourceError
from hermes_watch.hermes.config import read_config
from hermes_watch.hermes.cron.jobs import read_jobs
from hermes_watch.hermes.memory import read_entries
from hermes_watch.hermes.skill_file import read_skill
from hermes_watch.settings import load_settings


def skill_description(path):
    skill = read_skill(path, read_config(path.with_name("config.yaml")))
    if skill.broken:
        raise SourceError("corrupt", skill.dropped_because)
    return skill.description


# Each gives "Café".
FILES = {
    "config.yaml": ('model:\n  default: "Café"\n', lambda path: read_config(path).context.model),
    "jobs.json": ('[\n  {"name": "Café"}]\n', lambda path: read_jobs(path).jobs[0].name),
    "MEMORY.md": ("Tea\n§\nCafé\n", lambda path: read_entries(path)[1]),
    "SKILL.md": ("---\nname: tea\ndescription: Café\n---\nBoil.\n", skill_description),
    "watch.toml": ('port = 1\nhome = "Café"\n', lambda path: str(load_settings(config=path).home)),
}
SAVED = {
    "plain": lambda text: text.encode(),
    "Notepad": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "blank lines after": lambda text: f"{text}\n  \n\n".encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_line_ends_and_marks_make_no_difference(tmp_path, name):
    text, read = FILES[name]
    for way, save in SAVED.items():
        (tmp_path / name).write_bytes(save(text))
        assert read(tmp_path / name) == "Café", way


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "gbk"])
@pytest.mark.parametrize("name", FILES)
def test_another_encoding_is_named(tmp_path, name, encoding):
    text, read = FILES[name]
    (tmp_path / name).write_bytes(text.encode(encoding))
    with pytest.raises((SourceError, SettingsError), match="ave it as UTF-8"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("config.yaml", "  ", "\t", "tab"),
        ("config.yaml", "model:", "```yaml\nmodel:", "fence"),
        ("config.yaml", "  default", "  a:\u00a0b\n  c: d\n  default", "no-break space"),
        ("jobs.json", '"name"', "\u201cname\u201d", "curly quotes"),
        ("jobs.json", "[", "// Mine\n[", "comment"),
        ("watch.toml", "Café", "~.hermes", "names no user"),
        pytest.param("watch.toml", "1", "9" * 5000, "not valid TOML", id="digits"),
        ("watch.toml", "= 1", "=\u00a01", "no-break space"),
    ],
)
def test_a_slip_that_is_hard_to_see_is_named(tmp_path, name, old, new, cause):
    text, read = FILES[name]
    (tmp_path / name).write_text(text.replace(old, new), encoding="utf-8")
    with pytest.raises((SourceError, SettingsError), match=cause):
        read(tmp_path / name)
