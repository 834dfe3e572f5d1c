import shutil

import pytest

from boundmem.hosts.hermes.config import OURS, section, with_ours, without_ours
from boundmem.hosts.installers import check_hosts, installer
from boundmem.hosts.installing import apply_plan
from tests.support.basics import ROOT, run_cli


@pytest.fixture
def config(user_home):
    (user_home / ".hermes").mkdir()
    return user_home / ".hermes" / "config.yaml"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "memory:\n",
        "memory: null\nmodel: m\n",
        "memory: {}\n",
        "memory: {nudge_interval: 5}  # short\nmodel: m\n",
        "---\nmodel: m\n",
        "model: m\rmemory:\r  nudge_interval: 5\r",
        "prompt: |\n  memory:\n    is: text\n",
        "'memory':\n  memory_enabled: yes  # on\n  provider: ''\n\n# next\nmodel: m\n",
        "plugins:\nmodel: m\n",
        "plugins: {enabled: [a]}  # short\n",
        "plugins:\n  enabled:\n    - a  # mine\n    - b\n  disabled:\n    - c\n\n# next\nmodel: m\n",
        "memory:\n  files:\n  - a\n  provider: null\n",
    ],
)
def test_each_way_to_write_the_section_can_be_edited_and_taken_back(text):
    edited = with_ours(text)
    assert section(edited) == section(text) | OURS
    assert section(edited, "plugins")["enabled"][-1] == "boundmem"
    assert section(without_ours(section(text), edited), "plugins") == section(text, "plugins")
    assert edited.count("#") == text.count("#")
    assert section(without_ours(section(text), edited)) == section(text)


def test_uninstall_gives_back_the_provider_and_stores_even_after_hermes_rewrote_its_config(config, home):
    config.write_text("memory:\n  provider: honcho\n  memory_enabled: true\n  user_profile_enabled: false\n")
    before = section(config.read_text())
    plan = installer("hermes", home).plan_install()
    assert "honcho is off" in plan.warnings[0]
    apply_plan(plan, home)
    assert not installer("hermes", home).plan_install().changes
    config.write_text("model: m\n" + config.read_text())
    apply_plan(installer("hermes", home).plan_uninstall(), home)
    assert section(config.read_text()) == before


def test_a_provider_chosen_since_the_install_stays(config, home):
    apply_plan(installer("hermes", home).plan_install(), home)
    config.write_text(config.read_text().replace("boundmem", "mem0"))
    apply_plan(installer("hermes", home).plan_uninstall(), home)
    assert section(config.read_text()) == {"provider": "mem0"}


def test_stores_switched_on_again_are_reported(config, home):
    apply_plan(installer("hermes", home).plan_install(), home)
    config.write_text(config.read_text().replace("memory_enabled: false", "memory_enabled: true"))
    assert str(config) in check_hosts(home)["hermes"][0]


def test_stores_that_were_off_without_us_stay_off(config, home):
    config.write_text("memory:\n  memory_enabled: false\n")
    assert not installer("hermes", home).plan_uninstall().changes


def test_the_list_of_plugins_keeps_its_indent():
    text = "plugins:\n  enabled:\n    - a\n  disabled:\n    - boundmem\n    - c\n"
    assert with_ours(text).startswith("plugins:\n  enabled:\n    - a\n    - boundmem\n  disabled:\n    - c\n")


def remembering(folder, *entries):
    (folder / "memories").mkdir(parents=True)
    (folder / "memories" / "USER.md").write_text("\n§\n".join(entries), encoding="utf-8")


def profile(memory):
    return [entry.text for entry in memory.entries("user")]


def install(*options):
    done = run_cli("install", "hermes", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_hermess_stores_are_imported_once_before_they_are_switched_off(config, memory):
    remembering(config.parent, "Likes tea.")
    assert "Imported Hermes's own memory" in install()
    assert (profile(memory), section(config.read_text())) == (["Likes tea."], OURS)
    memory.apply([{"action": "remove", "target": "user", "old_text": "Likes tea."}])
    assert "Nothing to change" in install()
    assert profile(memory) == []


def test_stores_that_cannot_be_imported_stay_on(config):
    remembering(config.parent)
    (config.parent / "memories" / "MEMORY.md").mkdir()
    assert "keeps its own memory" in install()
    assert section(config.read_text()) == {"provider": "boundmem"}


def test_kept_stores_stay_on_and_can_be_taken_over_and_given_back(config, home, memory):
    config.write_text("memory:\n  memory_enabled: true\n")
    kept = {"memory_enabled": True, "provider": "boundmem"}
    remembering(config.parent, "Likes tea.")
    install("--keep-host-memory")
    assert (profile(memory), section(config.read_text()), check_hosts(home)["hermes"]) == ([], kept, [])
    install()
    assert (profile(memory), section(config.read_text())) == (["Likes tea."], OURS)
    install("--keep-host-memory")
    assert section(config.read_text()) == kept
    apply_plan(installer("hermes", home).plan_uninstall(), home)
    assert config.read_text() == "memory:\n  memory_enabled: true\n"


def test_an_upgrade_imports_what_version_1_switched_off_but_nothing_removed_since(config, home, memory):
    config.write_text(
        "model: m\nmemory: {provider: boundmem, memory_enabled: false, user_profile_enabled: false}\n"
    )
    shutil.copytree(ROOT / "tests/fixtures/hermes-install-v1", config.parent / "plugins" / "boundmem")
    remembering(config.parent, "Likes tea.", "Lives in Porto.")
    memory.apply([{"action": "add", "target": "user", "content": "Lives in Porto."}])
    memory.apply([{"action": "replace", "target": "user", "old_text": "Porto", "content": "Lives in Graz."}])
    assert "boundmem install hermes" in check_hosts(home)["hermes"][0]
    install()
    assert (profile(memory), check_hosts(home)["hermes"]) == (["Lives in Graz.", "Likes tea."], [])
    apply_plan(installer("hermes", home).plan_uninstall(), home)
    assert section(config.read_text()) == {"provider": "honcho", "memory_enabled": True}


@pytest.mark.posix
@pytest.mark.parametrize(
    ("variable", "active", "used"),
    [
        (None, "work\n", ".hermes/profiles/work"),
        (None, "default", ".hermes"),
        (".hermes", "work", ".hermes/profiles/work"),
        (".hermes/profiles/play", "work", ".hermes/profiles/play"),
        ("elsewhere", "work", "elsewhere"),
    ],
)
def test_import_and_install_use_the_profile_that_hermes_would(
    variable, active, used, config, user_home, home, memory, monkeypatch
):
    for name in (".hermes", ".hermes/profiles/work", ".hermes/profiles/play", "elsewhere"):
        remembering(user_home / name, f"From {name}")
    (config.parent / "active_profile").write_text(active)
    if variable:
        monkeypatch.setenv("HERMES_HOME", str(user_home / variable))
    assert run_cli("import", "hermes", "--yes").returncode == 0
    assert profile(memory) == [f"From {used}"]
    assert installer("hermes", home).plan_install().changes[-1].path == user_home / used / "config.yaml"


def test_an_active_profile_that_is_gone_is_named(config):
    (config.parent / "active_profile").write_text("../gone")
    refused = run_cli("install", "hermes")
    assert refused.returncode == 1
    assert "hermes profile use" in refused.stderr
    assert run_cli("doctor").returncode == 0


def test_a_skill_of_the_persons_keeps_its_name(config, home):
    theirs = config.parent / "skills/writing/dream/SKILL.md"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("Mine")
    assert str(theirs) in install()
    assert {path.name for path in config.parent.glob("skills/boundmem/*")} == {"remember", "memory-review"}
    apply_plan(installer("hermes", home).plan_uninstall(), home)
    assert list(config.parent.glob("skills/**/SKILL.md")) == [theirs]


def test_an_install_record_of_version_2_is_understood(config, home):
    config.write_text("memory:\n  provider: boundmem\n  memory_enabled: false\n")
    shutil.copytree(ROOT / "tests/fixtures/hermes-install-v2", config.parent / "plugins" / "boundmem")
    apply_plan(installer("hermes", home).plan_uninstall(), home)
    assert section(config.read_text()) == {"provider": "honcho", "memory_enabled": False}


def test_an_install_record_of_version_1_is_understood(config, home):
    config.write_text(with_ours("model: m\n"))
    shutil.copytree(ROOT / "tests/fixtures/hermes-install-v1", config.parent / "plugins" / "boundmem")
    apply_plan(installer("hermes", home).plan_uninstall(), home)
    assert section(config.read_text()) == {"provider": "honcho", "memory_enabled": True}
