import json
import re
import time

import pytest

from hermes_watch.demo.files import iso, write, write_json
from tests.support.homes import write_skill


def test_category_is_the_first_folder_above_the_skill(home, api):
    for folder in ("alone", "ops/deploy", "ml/training/tune"):
        write_skill(home, folder)
    categories = {name: skill["category"] for name, skill in api.by("name", "skills").items()}
    assert categories == {"alone": None, "deploy": "ops", "tune": "ml"}


def test_status_says_whether_hermes_loads_it_and_why_not(home, api):
    write(home / "config.yaml", "skills: {disabled: [old], platform_disabled: {telegram: first}}")
    write_skill(home, "a/first")
    write_skill(home, "b/first")
    write_skill(home, "old")
    write_skill(home, ".archive/gone")
    write_skill(home, "number", "name: 2048")
    skills = api.by("id", "skills")
    assert {skill_id: skill["status"] for skill_id, skill in skills.items()} == {
        "a/first": "ignored",
        "b/first": "ignored",
        "old": "disabled",
        ".archive/gone": "archived",
        "number": "ignored",
    }
    assert "a/first" in skills["b/first"]["reason"]
    assert skills["a/first"]["disabled_on"] == ["telegram"]


def test_origin_and_use_come_from_hermes_records(home, tmp_path, api):
    for name in ("shipped", "fetched", "learned", "mine"):
        write_skill(home, name)
    write_skill(tmp_path / "team", "borrowed")
    write(home / "config.yaml", "skills: {external_dirs: ../team/skills}")
    write(home / "skills/.bundled_manifest", "shipped:0123abcd\r\n")
    write_json(home / "skills/.hub/lock.json", {"installed": {"fetched": {}}})
    write_json(home / "skills/.usage.json", {"learned": {"created_by": "agent", "use_count": 3}})
    assert {s["name"]: (s["origin"], s["use_count"]) for s in api.items("skills")} == {
        "shipped": ("bundled", None),
        "fetched": ("hub", None),
        "learned": ("agent", 3),
        "mine": ("local", None),
        "borrowed": ("external", None),
    }


def test_support_folders_and_link_loops_add_no_skills(home, api):
    for folder in ("real", "real/references/example", "node_modules/dependency"):
        write_skill(home, folder)
    (home / "skills/real/loop").symlink_to(home / "skills")
    assert api.column("skills", "name") == ["real"]


def test_a_skill_is_found_by_id_or_name_with_its_text(home, api):
    write_skill(home, "ops/deploy", "name: ship", "# Ship it")
    for key in ("ops/deploy", "ops%2Fdeploy", "ship"):
        skill = api.get(f"skills/{key}")
        assert (skill["front_matter"], skill["body"]) == ("name: ship", "# Ship it\n")


@pytest.mark.parametrize("key", ["..%2F.env", "leak"])
def test_no_id_or_link_leads_to_a_secret(home, api, key):
    write(home / ".env", "KEY=hunter2")
    (home / "skills/leak").mkdir(parents=True)
    (home / "skills/leak/SKILL.md").symlink_to(home / ".env")
    assert "hunter2" not in api.http.get(f"/api/skills/{key}").text
    assert "hunter2" not in api.http.get("/api/skills").text


def test_unused_shadowed_and_broken_skills_are_told_from_their_near_misses(home, api):
    write(home / "config.yaml", "{_config_version: 45, skills: {external_dirs: team/skills}}")
    for folder in "twin", "fresh", "stale", "never":
        write_skill(home, folder)
    write_skill(home / "team", "twin")
    write_skill(home, "faulty", "name: 2048")
    write_skill(home, "elsewhere", "name: 2049\nplatforms: [plan9]")
    used = {"fresh": 29, "stale": 31}
    usage = {
        n: {"use_count": 1, "last_used_at": iso(time.time() - d * 86_400)} for n, d in used.items()
    }
    write_json(home / "skills/.usage.json", usage | {"never": {"use_count": 0}})
    found = {s["id"]: (s["unused"], s["shadowed_by"], s["broken"]) for s in api.items("skills")}
    assert found == {
        "twin": (None, None, False),
        "@1/twin": (False, "twin", False),
        "fresh": (False, None, False),
        "stale": (True, None, False),
        "never": (True, None, False),
        "faulty": (False, None, True),
        "elsewhere": (False, None, False),
    }


def test_the_other_folders_of_newer_hermes_are_listed(home, tmp_path, api):
    project = tmp_path.resolve() / "tides"
    write_skill(project / ".hermes", "deploy")
    write_skill(home, "deploy")
    write_skill(home / "made", "learned")
    folders = {"create_dir": "made/skills", "trusted_project_dirs": [str(project)]}
    write_json(home / "config.yaml", {"skills": folders})
    assert {s["id"]: (s["status"], s["origin"], s["project"]) for s in api.items("skills")} == {
        "deploy": ("active", "local", None),
        "@created/learned": ("active", "local", None),
        "@project1/.hermes/deploy": ("active", "project", str(project)),
    }


def needing(name, key, toolset):
    return (
        f"name: {name}\ndescription: Needs.\nmetadata: {{hermes: {{{key}_toolsets: [{toolset}]}}}}"
    )


def test_a_skill_that_needs_what_we_cannot_see_is_conditional(home, api):
    write_skill(home, "surf", needing("surf", "requires", "web"))
    [skill] = api.items("skills")
    assert (skill["status"], "toolset web" in skill["reason"]) == ("conditional", True)


ASK_HERMES = """
import json, sys
from agent.prompt_builder import build_skills_system_prompt
from tools.skills_tool import skill_view
prompt = build_skills_system_prompt({"terminal", "skill_view"}, {"terminal", "skills"})
loaded = [name for name in json.load(sys.stdin) if json.loads(skill_view(name))["success"]]
print(json.dumps([prompt, loaded]))
"""


def test_a_skill_is_active_only_if_the_real_hermes_offers_and_loads_it(home, api, hermes):
    hermes.configure(
        platform_toolsets={"cli": ["terminal", "skills"]}, skills={"disabled": ["off"]}
    )
    headers = {
        "plain": None, "off": None, "a/twin": None, "b/twin": None, "noted": None,
        "2024": "name: 2024\ndescription: A year.",
        "tiles": "name: 2048\ndescription: A game.",
        "terse": "name: terse\ndescription:",
        "counted": "name: counted\ndescription: 6",
        "colon": "name: colon\ndescription: Use when: ever",
        "amiga": "name: amiga\ndescription: Old.\nplatforms: [amiga]",
        "met": needing("met", "requires", "terminal"),
        "unmet": needing("unmet", "requires", "browser"),
        "spare": needing("spare", "fallback_for", "browser"),
        "needless": needing("needless", "fallback_for", "terminal"),
    }  # fmt: skip
    for folder, header in headers.items():
        write_skill(home, folder, header)
    write(home / "skills/a/noted.md", "Notes")
    (home / "skills/dead").mkdir()
    (home / "skills/dead/SKILL.md").symlink_to("nowhere")
    names = [*api.column("skills", "name"), "2048"]
    prompt, loaded = json.loads(hermes.python(ASK_HERMES, json.dumps(names)))
    offered = set(re.findall(r"^    - ([^:\n]+)", prompt, re.MULTILINE))
    assert {"twin", "2048"} <= offered
    assert {*api.column("skills", "name", status="active")} == offered & {*loaded}
    assert offered & {*loaded} == {"plain", "2024", "terse", "counted", "colon", "met", "spare"}


def test_newer_hermes_reads_a_quoted_list_and_never_disables_its_manual(home, api):
    for name in "old", "hermes-agent":
        write_skill(home, name)
    write_skill(home, "draw", "name: draw\ndescription: Draws.\nrequires_apps: [blender]")
    skills = {"disabled": '["old", "hermes-agent"]'}
    write_json(home / "config.yaml", {"_config_version": 45, "skills": skills})
    statuses = {skill["name"]: skill["status"] for skill in api.items("skills")}
    assert statuses == {"old": "disabled", "hermes-agent": "active", "draw": "conditional"}
