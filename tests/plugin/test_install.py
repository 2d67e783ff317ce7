import json

import pytest
import yaml

from hermes_watch.demo.files import write
from tests.support.commands import run

CONFIGS = {
    "no section": "# Mine.\nmodel:\n  default: large  # The best.\n",
    "others enabled": "plugins:\n  enabled:\n  - langfuse  # Traces.\nmodel: large\n",
    "indented by four": "plugins:\n    disabled:\n        - noisy\n",
    "flow list": "plugins:\n  enabled: [langfuse]\n",
    "empty flow list": "plugins:\n  enabled: []\n",
    "from Windows": "\ufeffmodel: large\r\nplugins:\r\n  enabled:\r\n    - langfuse\r\n",
}
UNTIDY_CONFIGS = {
    "no last newline": "model: large",
    "only a comment": "# Nothing yet.\n",
    "no value": "plugins:  # Later.\nmodel: large\n",
    "null": "plugins:\n  enabled: null\n",
    "JSON": '{"model": "large", "plugins": {}}',
    "disabled": "plugins:\n  disabled: [hermes-watch, noisy]\n",
}


def plugin(command, home, *flags):
    return run("plugin", command, "--home", home, *flags)


def states(home):
    items = json.loads(plugin("status", home, "--json").stdout)["items"]
    return {item["profile"]: item["state"] for item in items}


def files_in(home):
    return {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}


def test_every_profile_gets_it_and_each_change_is_named(home):
    (work := home / "profiles/work").mkdir(parents=True)
    before = files_in(home)
    assert states(home) == {"default": "not_installed", "work": "not_installed"}
    said = plugin("install", home).stdout
    written = [path for path, content in files_in(home).items() if content]
    assert len(written) == 6
    assert all(str(path) in said for path in written)
    assert states(home) == {"default": "installed", "work": "installed"}
    assert plugin("install", home).stdout.count("Nothing to change.") == 2

    write(work / "plugins/hermes-watch/__init__.py", "# An older release.")
    write(home / "config.yaml", "plugins: {enabled: [hermes-watch], disabled: [hermes-watch]}")
    assert states(home) == {"default": "not_enabled", "work": "outdated"}
    plugin("install", home, "--profile", "work")
    assert states(home) == {"default": "not_enabled", "work": "installed"}
    assert plugin("remove", home).exit_code == 0
    assert set(files_in(home)) == {*before, home / "config.yaml", work / "config.yaml"}
    assert states(home) == {"default": "not_installed", "work": "not_installed"}


@pytest.mark.parametrize("name", [*CONFIGS, *UNTIDY_CONFIGS])
def test_a_config_keeps_everything_else(home, name):
    text, config = (CONFIGS | UNTIDY_CONFIGS)[name], home / "config.yaml"
    config.write_bytes(text.encode())
    assert plugin("install", home).exit_code == 0
    before, after = yaml.safe_load(text) or {}, yaml.safe_load(config.read_bytes())
    others = (before.get("plugins") or {}).get("enabled") or []
    assert after["plugins"]["enabled"] == ["hermes-watch", *others]
    assert after.get("model") == before.get("model")
    assert config.read_text().count("#") == text.count("#")
    assert states(home) == {"default": "installed"}
    assert plugin("remove", home).exit_code == 0
    assert "hermes-watch" not in config.read_text()
    assert name not in CONFIGS or config.read_bytes() == text.encode()


def test_a_linked_config_stays_a_link_with_its_mode(home, tmp_path):
    write(kept := tmp_path / "dotfiles/hermes.yaml", "model: large\n")
    kept.chmod(0o640)
    (home / "config.yaml").symlink_to(kept)
    plugin("install", home)
    assert (home / "config.yaml").is_symlink()
    assert ("hermes-watch" in kept.read_text(), kept.stat().st_mode & 0o777) == (True, 0o640)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model: [large\n", "YAML"),
        ("plugins: all\n", "`plugins` is not a map"),
        ("plugins:\n  enabled: langfuse\n", "`plugins.enabled` is not a list"),
        ("shared: &names [a]\nplugins:\n  enabled: *names\n", "by hand"),
    ],
)
def test_a_config_that_cannot_be_edited_is_left_alone_and_named(home, text, cause):
    write(home / "config.yaml", text)
    (home / "profiles/work").mkdir(parents=True)
    result = plugin("install", home)
    assert (result.exit_code, (home / "config.yaml").read_text()) == (1, text)
    assert f"{home / 'config.yaml'}: " in result.stderr
    assert cause in result.stderr
    assert states(home) == {"default": "not_installed", "work": "installed"}


def test_a_missing_home_or_profile_is_refused(home):
    assert plugin("install", home / "absent").exit_code == 2
    assert plugin("install", home, "--profile", "absent").exit_code == 2
    assert files_in(home) == {}
