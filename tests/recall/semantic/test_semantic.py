"""With the real models."""

import os
import shutil
import string
import sys
from pathlib import Path

import onnxruntime
import pytest

from boundmem import Memory
from boundmem.folder.folder import Folder
from boundmem.logs.turns import TurnLog
from boundmem.recall.index.catchup import worker_is_busy
from boundmem.recall.index.tables import with_index
from boundmem.recall.maintenance import index_status
from boundmem.recall.rank import ranking
from boundmem.recall.rank.ranking import Signals
from boundmem.recall.search import search
from boundmem.recall.semantic.models import Embedder, embedder, reranker
from boundmem.recall.semantic.profiles import TEXT_SCALE, WORD_SCALE
from tests.support.basics import cases, configure
from tests.support.recall import capture_all, found, model_folders, say, wait_until, write_note

FACT = "I am allergic to peanuts and shellfish"
PARAPHRASE = "what food can't I eat?"
OTHERS = ("The build runs on Fridays", "My bicycle has a flat tyre", "We painted the fence green")


@pytest.fixture
def memory(home):
    memory = Memory.open(configure(home.root, recall={"mode": "semantic", **model_folders()}))
    for text in (FACT, *OTHERS):
        say(memory, text)
    return memory


@pytest.fixture
def embedded(monkeypatch):
    texts, embed_all = [], Embedder.embed_all
    monkeypatch.setattr(Embedder, "embed_all", lambda self, new: texts.extend(new) or embed_all(self, new))
    return texts


@pytest.mark.parametrize("mode", ["semantic", "deep"])
def test_a_paraphrase_is_found_that_keywords_miss(memory, mode):
    assert found(memory, PARAPHRASE) == []
    results = search(Folder.open(), PARAPHRASE, mode=mode)
    assert (results.hits[0].text, results.mode, results.notices) == (FACT, mode, ())


def test_the_cross_encoder_gives_its_published_scores():
    """The example on the model's card, whose scores come from PyTorch."""
    scores = reranker(model_folders()["rerankModel"]).scores(
        "How many people live in Berlin?",
        [
            "Berlin had a population of 3,520,031 registered inhabitants "
            "in an area of 891.82 square kilometers.",
            "Berlin is well known for its museums.",
        ],
    )
    assert scores == pytest.approx([8.607, -4.320], abs=0.02)


def test_per_turn_recall_follows_meaning_and_is_silent_on_other_topics(memory):
    session = memory.session()
    assert [hit.text for hit in session.recall("what seafood and nuts give me a reaction?")] == [FACT]
    assert session.recall("what is the capital of Mongolia?") == []


def test_meaning_stays_inside_the_project(memory, tmp_path):
    project = say(memory, "Our puppy sleeps all day", cwd=tmp_path).project
    assert search(Folder.open(), "dog", project=project).hits[0].text == "Our puppy sleeps all day"
    assert all("puppy" not in hit.text for hit in search(Folder.open(), "dog", project="other").hits)


def test_an_edited_note_is_not_found_by_its_old_meaning(memory):
    path = write_note(Folder.open(), "a.md", "Our puppy sleeps all day")
    assert found(memory, "dog", mode="semantic")[0] == "Our puppy sleeps all day"
    path.write_text("Invoices are due monthly")
    assert "Invoices are due monthly" not in found(memory, "dog", mode="semantic")


def test_a_text_is_embedded_once_even_when_the_log_is_rewritten(memory, embedded):
    memory.search("x", mode="semantic")
    folder = Folder.open()
    TurnLog(folder.home, folder.config.capture).clear()
    say(memory, FACT)
    assert found(memory, PARAPHRASE, mode="semantic") == [FACT]
    assert sorted(embedded) == sorted([FACT, *OTHERS])


def test_another_model_embeds_everything_again(memory, home, embedded, tmp_path):
    memory.search("x", mode="semantic")
    other = shutil.copytree(model_folders()["embeddingModel"], tmp_path / "model")
    memory = Memory.open(configure(home.root, recall={"embeddingModel": other}))
    assert found(memory, PARAPHRASE, mode="semantic")[0] == FACT
    assert len(embedded) == 8


def test_a_backlog_is_embedded_off_the_turns_path(memory, home, embedded):
    say(memory, *(f"Filler number {number}" for number in range(40)))
    assert memory.session().recall("am I allergic to peanuts?")
    wait_until(lambda: not worker_is_busy(home))
    assert (embedded, index_status(Folder.open()).embedded) == ([], 44)


def test_a_turn_without_a_vector_yet_is_still_recalled(memory):
    session = memory.session()
    session.recall(PARAPHRASE)
    say(memory, "The spare bicycle pump is in the attic")
    say(memory, "The staging database listens on port 5433")
    assert "attic" in session.recall("where is the bicycle pump?")[0].text
    assert "5433" in session.recall("connect to the staging database")[0].text


@pytest.mark.parametrize(
    ("setting", "value", "used", "hint"),
    [
        ("embeddingModel", "nobody/not-here", "keyword", "boundmem index download"),
        ("embeddingModel", "not a name", "keyword", "not downloaded"),
        ("embeddingModel", os.path.abspath("/no/such/folder"), "keyword", "has no tokenizer.json"),
        ("rerankModel", "nobody/not-here", "semantic", "boundmem index download --mode deep"),
    ],
)
def test_a_missing_model_falls_back_and_says_so(memory, home, setting, value, used, hint):
    configure(home.root, recall=model_folders() | {setting: value})
    results = search(Folder.open(), "peanuts", mode="deep")
    assert (results.hits[0].text, results.mode) == (FACT, used)
    assert hint in results.notices[0]


def test_a_damaged_model_falls_back_and_says_so(memory, home, tmp_path):
    shutil.copy(Path(model_folders()["embeddingModel"], "tokenizer.json"), tmp_path)
    (tmp_path / "model.onnx").write_text("half a download")
    configure(home.root, recall={"embeddingModel": tmp_path})
    assert "cannot be run" in search(Folder.open(), "peanuts", mode="semantic").notices[0]


def test_without_the_extra_python_callers_get_a_warning(memory, monkeypatch):
    monkeypatch.delitem(sys.modules, "boundmem.recall.semantic.models")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.warns(UserWarning, match=r"\.\[semantic\]"):
        assert found(memory, "peanuts", mode="semantic") == [FACT]


def test_a_word_that_is_like_a_term_counts_however_long_its_turn_is(memory, monkeypatch):
    work = "Rebase the branch, fix the two lint errors and publish the release before my {} starts tomorrow."
    for word in ("holiday", "meeting", "shift"):
        say(memory, work.format(word))
    monkeypatch.setattr(ranking, "WEIGHTS_WITH_MEANING", Signals(like_words=1))
    hits = search(Folder.open(), "the release before my vacation").hits
    assert hits[0].text == work.format("holiday")
    assert hits[0].score > hits[1].score + 0.05


def test_a_question_is_answered_on_less_than_a_task_is(memory):
    session = memory.session()
    assert [hit.text for hit in session.recall("which snacks give me a bad reaction")] == [FACT]
    assert session.recall("list which snacks give me a bad reaction") == []


def test_a_question_about_a_stranger_is_not_answered_with_what_is_merely_alike(memory):
    session = memory.session()
    assert session.recall("Which food gives me a bad reaction?")
    assert session.recall("Which food gives Oskar a bad reaction?") == []


@pytest.mark.parametrize(
    ("fact", "question", "unrelated"),
    [
        ("У моей дочери день рождения в марте.", "Когда день рождения у дочери?", "Кто изобрёл телефон?"),
        ("La reunión es el martes en la oficina.", "¿Cuándo es la reunión?", "¿Cómo se hace una tortilla?"),
        ("Mein Auto steht hinter dem Haus.", "Wo steht mein Auto?", "Wie spät ist es?"),
        ("我女儿的生日在三月。", "我女儿的生日是什么时候？", "世界上最高的山是什么？"),
    ],
)
def test_in_a_language_that_the_model_does_not_know_only_words_make_recall_speak(
    memory, fact, question, unrelated
):
    say(memory, fact)
    session = memory.session()
    assert [hit.text for hit in session.recall(question)] == [fact]
    assert session.recall(unrelated) == []


def test_in_a_script_that_the_model_cannot_read_it_finds_about_as_much_as_keywords_do(memory):
    cyrillic = str.maketrans(string.ascii_lowercase, "абцдефгхижклмнопщрстувшчыз")
    coding = cases("coding/homelab")
    capture_all(
        memory, [turn | {"text": turn["text"].lower().translate(cyrillic)} for turn in coding["turns"]]
    )

    def answered(mode):
        return sum(
            hit.ref in asked["evidence"]
            for asked in coding["questions"]
            if asked["kind"] == "one value"
            for hit in memory.search(asked["question"].lower().translate(cyrillic), 3, mode)
        )

    assert answered("semantic") >= 0.9 * answered("keyword") > 25


def test_nothing_that_was_made_from_a_text_outlives_it(home):
    settings = {"recall": model_folders(), "capture": {"maxTurns": 2}}
    memory = Memory.open(configure(home.root, **settings))
    note = write_note(Folder.open(), "a.md", "Our puppy sleeps all day")

    def kept():
        memory.search("x", mode="semantic")
        counts = "SELECT (SELECT count(*) FROM vectors), (SELECT count(*) FROM word_bits)"
        return with_index(home, lambda index: index.database.execute(counts).fetchone())

    say(memory, FACT, OTHERS[0])
    assert kept() == (3, 3)
    say(memory, *OTHERS[1:])
    note.unlink()
    assert kept() == (2, 2)


def test_an_unchanged_entry_is_not_embedded_again_when_its_store_changes(memory, embedded):
    for text in ("Uses zsh", "Has a cat"):
        memory.apply([{"action": "add", "content": text}])
        memory.search("x", mode="semantic")
    assert embedded.count("Uses zsh") == 1


def another_model(home, folder):
    """The default model under another name, with a remark added to its graph so that it is not recognised."""
    shutil.copytree(model_folders()["embeddingModel"], folder)
    with (folder / "onnx" / "model_quantized.onnx").open("ab") as graph:
        graph.write(b"\x32\x01x")
    return Memory.open(configure(home.root, recall={"mode": "semantic", "embeddingModel": folder}))


def test_the_scale_that_other_models_are_mapped_onto_is_the_default_models():
    texts, words = embedder(model_folders()["embeddingModel"]).scales()
    assert [*texts, *words] == pytest.approx([*TEXT_SCALE, *WORD_SCALE], abs=0.02)


def test_a_model_like_e5_gets_its_prefixes_and_is_silent_although_all_its_cosines_are_high(
    memory, home, tmp_path, monkeypatch
):
    run = onnxruntime.InferenceSession.run
    monkeypatch.setattr(onnxruntime.InferenceSession, "run", lambda *given: [run(*given)[0] + 0.5])
    session = another_model(home, tmp_path / "e5-small-v2").session()
    model = embedder(str(tmp_path / "e5-small-v2"))
    assert model.embed(FACT).vector @ model.embed(OTHERS[0]).vector > 0.7
    assert model.embed(FACT).vector @ model.embed(FACT, is_query=True).vector < 0.999
    assert [hit.text for hit in session.recall("what seafood and nuts give me a reaction?")] == [FACT]
    assert session.recall("what is the capital of Mongolia?") == []


def test_an_unknown_model_is_used_with_a_warning(memory, home, tmp_path):
    with pytest.warns(UserWarning, match="not one that boundmem knows"):
        assert found(another_model(home, tmp_path / "mystery"), PARAPHRASE, mode="semantic")[0] == FACT
