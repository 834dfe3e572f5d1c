import re
import shutil
import subprocess
import sys

import pytest

from boundmem.logs.project import erase_sightings, project_id
from boundmem.places import Home
from tests.support.basics import ROOT

URL = "https://example.org/acme/shop.git"


def git(folder, *arguments):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", "-C", folder, *author, *map(str, arguments)], check=True, capture_output=True)


def commit(folder):
    git(folder, "commit", "--allow-empty", "-m", f"Work in {folder}")


def repository(folder, commits=2, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    for _ in range(commits):
        commit(folder)
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def clone(source, target, remote, *options):
    """A clone as if it came over the network from `remote`."""
    git(source, "clone", *options, source.as_uri(), target)
    git(target, "remote", "set-url", "origin", remote)
    return target


@pytest.fixture
def identify(tmp_path):
    """Each device has a home of its own, and all share the memory directory."""
    return lambda cwd, device="laptop": project_id(Home(tmp_path / device), tmp_path / "memory", cwd)


@pytest.fixture
def save_note(tmp_path):
    return lambda project: (tmp_path / "memory" / "projects" / project).mkdir(parents=True)


def test_subfolders_worktrees_clones_and_moves_share_the_id(tmp_path, identify):
    shop = repository(tmp_path / "shop")
    (shop / "src" / "deep").mkdir(parents=True)
    git(shop, "worktree", "add", tmp_path / "hotfix")
    git(shop, "clone", shop, tmp_path / "copy")
    first = identify(tmp_path / "hotfix")
    assert re.fullmatch(r"shop-[0-9a-f]{8}", first)
    assert {identify(path) for path in (shop, shop / "src" / "deep", tmp_path / "copy")} == {first}
    assert identify(shop.rename(tmp_path / "renamed")) == identify(tmp_path / "copy") == first


@pytest.fixture
def worktree(tmp_path):
    git(repository(tmp_path / "app"), "worktree", "add", tmp_path / "wt")
    (tmp_path / "wt" / "src").mkdir()
    return tmp_path / "wt"


@pytest.mark.parametrize("chosen", [False, True])
def test_a_worktree_keeps_its_id_while_its_repository_is_elsewhere(tmp_path, identify, worktree, chosen):
    if chosen:
        git(worktree, "config", "boundmem.project", "draft-1a2b3c4d")
    project = identify(worktree)
    moved = (tmp_path / "app").rename(tmp_path / "moved")
    assert identify(worktree) == identify(worktree / "src") == identify(moved) == project
    assert identify(repository(tmp_path / "app", commits=0)) != project
    assert identify(worktree) == project
    git(moved, "worktree", "repair")
    assert identify(worktree) == project
    shutil.rmtree(moved)
    assert identify(worktree.rename(tmp_path / "rest")) == project


def test_a_worktree_never_seen_takes_the_id_of_the_place_that_it_points_to(tmp_path, identify, worktree):
    project = identify(tmp_path / "app")
    (tmp_path / "app").rename(tmp_path / "moved")
    assert identify(worktree / "src") == project
    identify(repository(tmp_path / "app", commits=0))
    assert identify(worktree) == project


def test_a_lost_worktree_that_has_an_id_of_its_own_keeps_that(tmp_path, identify, worktree):
    (tmp_path / "app").rename(tmp_path / "moved")
    own = identify(worktree)
    (tmp_path / "moved").rename(tmp_path / "app")
    identify(tmp_path / "app")
    (tmp_path / "app").rename(tmp_path / "moved")
    assert identify(worktree) == own


def test_a_checkout_keeps_its_id_when_its_separate_git_folder_moves(tmp_path, identify):
    app = repository(tmp_path / "app")
    git(app, "init", "--separate-git-dir", tmp_path / "store")
    project = identify(app)
    (tmp_path / "store").rename(tmp_path / "moved")
    assert identify(app) == project


def test_a_new_folder_in_a_worktrees_place_is_another_project(identify, worktree):
    project = identify(worktree)
    shutil.rmtree(worktree)
    worktree.mkdir()
    assert identify(worktree) != project


def test_a_known_worktree_is_not_recorded_again(tmp_path, identify, worktree):
    identify(worktree)
    before = (log := tmp_path / "laptop" / "logs" / "projects.jsonl").read_bytes()
    identify(worktree)
    (tmp_path / "app").rename(tmp_path / "moved")
    identify(worktree)
    assert log.read_bytes() == before


@pytest.mark.parametrize("commits", [0, 1])
def test_unrelated_repositories_with_one_name_differ(tmp_path, identify, commits):
    ours, theirs = (repository(tmp_path / owner / "app", commits) for owner in ("ours", "theirs"))
    assert identify(ours) != identify(theirs)


def test_a_new_repository_in_an_old_ones_place_is_another_project(tmp_path, identify):
    first = identify(repository(tmp_path / "app"))
    shutil.rmtree(tmp_path / "app")
    assert identify(repository(tmp_path / "app", commits=0)) != first


@pytest.mark.parametrize(
    "remote",
    [
        URL,
        "git@example.org:acme/shop",
        "ssh://git@example.org:22/Acme/Shop.git/",
        "https://me:pw@example.org/acme/shop",
    ],
)
def test_another_device_derives_the_same_id_whatever_the_folder_is_called(tmp_path, identify, remote):
    shop = repository(tmp_path / "shop", remote=URL)
    assert identify(clone(shop, tmp_path / "work", remote), "desktop") == identify(shop)


@pytest.mark.parametrize("shallow_first", [False, True])
def test_shallow_and_full_clones_find_each_other(tmp_path, identify, save_note, shallow_first):
    full = repository(tmp_path / "shop", remote=URL)
    shallow = clone(full, tmp_path / "ci", URL, "--depth=1")
    first, second = (shallow, full) if shallow_first else (full, shallow)
    project = identify(first)
    assert identify(second) == project
    save_note(project)
    assert identify(second, "desktop") == project


def test_the_id_outlives_git_init_the_first_commit_and_a_remote(tmp_path, identify):
    app = tmp_path / "app"
    app.mkdir()
    first = identify(app)
    assert identify(repository(app, commits=0)) == first
    commit(app)
    assert identify(app) == first
    git(app, "remote", "add", "origin", URL)
    assert identify(app) == identify(clone(app, tmp_path / "again", URL)) == first


def test_notes_that_arrive_later_bring_their_id(tmp_path, identify, save_note):
    draft = repository(tmp_path / "draft")
    project = identify(draft)
    elsewhere = clone(draft, tmp_path / "shop", URL)
    assert identify(elsewhere, "desktop") != project
    save_note(project)
    assert identify(elsewhere, "desktop") == project


def test_a_fork_is_the_same_project_and_a_child_of_a_template_is_not(tmp_path, identify, save_note):
    shop = repository(tmp_path / "shop", remote=URL)
    save_note(project := identify(shop))
    fork = clone(shop, tmp_path / "fork", "git@example.org:me/shop.git")
    child = clone(shop, tmp_path / "child", "git@example.org:me/bakery.git")
    assert identify(fork, "desktop") == project
    assert identify(child) != project


def test_it_works_with_no_git_program(tmp_path, identify, save_note, monkeypatch):
    shop, local = repository(tmp_path / "shop", remote=URL), repository(tmp_path / "local")
    git(local, "worktree", "add", tmp_path / "tree")
    save_note(project := identify(shop))
    monkeypatch.setenv("PATH", "")
    assert identify(shop, "desktop") == project
    assert identify(tmp_path / "tree") == identify(local) == identify(local.rename(tmp_path / "moved"))


def test_git_variables_of_a_calling_hook_are_ignored(tmp_path, identify, monkeypatch):
    shop, other = repository(tmp_path / "shop"), repository(tmp_path / "other")
    project = identify(shop)
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    assert identify(shop, "desktop") == project


def test_folders_outside_git_differ_also_below_dotfiles_kept_in_git(user_home, identify):
    repository(user_home)
    assert identify(user_home / "a" / "notes") != identify(user_home / "b" / "notes")


def test_a_folder_below_the_users_home_is_the_same_on_every_device(tmp_path, identify, monkeypatch):
    project = identify("~/thesis")
    monkeypatch.setenv("HOME", str(tmp_path / "someone"))
    assert identify("~/thesis", "desktop") == project


@pytest.mark.posix
@pytest.mark.parametrize("name", ["My Café (2)", "..hidden", "日本語", "CON", "a" * 200, "line\nbreak"])
def test_any_folder_name_gives_a_safe_id(tmp_path, identify, name):
    assert re.fullmatch(r"[a-z0-9][a-z0-9-]{0,31}-[0-9a-f]{8}", identify(tmp_path / name))


def test_the_id_can_be_chosen_in_the_git_config(tmp_path, identify):
    shop = repository(tmp_path / "shop")
    git(shop, "config", "boundmem.project", "../draft-1a2b3c4d")
    assert identify(shop) == "draft-1a2b3c4d"


@pytest.mark.parametrize("commits", [0, 1])
def test_a_known_repository_needs_no_subprocess(tmp_path, identify, commits):
    shop = repository(tmp_path / "shop", commits)
    project = identify(shop)
    script = (
        "import sys, pathlib, boundmem.places as paths, boundmem.logs.project as project\n"
        "root = pathlib.Path(sys.argv[1])\n"
        "print(project.project_id(paths.Home(root / 'laptop'), root, root / 'shop'))\n"
        "print('subprocess' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert printed.split() == [project, "False"]


def test_sightings_of_version_1_still_give_their_id(tmp_path, identify):
    shutil.copytree(ROOT / "tests" / "fixtures" / "projects-v1", tmp_path / "laptop" / "logs")
    assert identify(repository(tmp_path / "work", remote=URL)) == "draft-1a2b3c4d"


def test_a_projects_name_can_be_erased(tmp_path, identify):
    kept = identify(tmp_path / "garden")
    identify(tmp_path / "divorce")
    assert len(erase_sightings(Home(tmp_path / "laptop"), lambda text: "divorce" in text)) == 1
    left = (tmp_path / "laptop" / "logs" / "projects.jsonl").read_text()
    assert (kept in left, "divorce" in left) == (True, False)
