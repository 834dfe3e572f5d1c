"""`boundmem search` and `boundmem index`."""

from dataclasses import asdict

import msgspec

from boundmem.claims.lookup import look_up, update_graph
from boundmem.cli.common import command_parser, emit, emit_json, say, say_each, text_argument
from boundmem.cli.progress import Bars
from boundmem.disk.sqlite import remove_index
from boundmem.errors import LocalModelError
from boundmem.folder.folder import Folder
from boundmem.logs.project import project_id
from boundmem.logs.sessions.catalog import with_catalog
from boundmem.recall import search as searching
from boundmem.recall.hits import Hit
from boundmem.recall.listing import NOTHING, heading, lacks_words, quotation
from boundmem.recall.maintenance import index_status, update_index
from boundmem.recall.semantic.modes import MODES, NO_EXTRA, Mode

_RELATED = 5


def search(arguments: list[str]) -> None:
    parser = command_parser("search", "Search turns, stores, the archive, notes and observations.", json=True)
    parser.add_argument("query", metavar="QUERY", nargs="+", help="plain words, or - for standard input")
    parser.add_argument("--limit", type=int, default=8, help="the most hits to show (default: 8)")
    parser.add_argument("--mode", choices=MODES, help="default: recall.mode in config.json")
    parser.add_argument(
        "--project", metavar="PATH", help="only the project at PATH, and what belongs to none"
    )
    parser.flag("--related", "also show turns that go with the hits")
    options = parser.parse_intermixed_args(arguments)
    parser.require_folder(options.project or None)
    folder, query = Folder.open(), text_argument(" ".join(options.query))
    project = project_id(folder.home, folder.directory, options.project) if options.project else None
    with Bars() as progress:
        results = searching.search(
            folder,
            query,
            limit=options.limit,
            mode=options.mode,
            project=project,
            related=_RELATED * options.related,
            progress=progress,
        )
    claims = look_up(folder, query, project)
    say_each(results.notices)
    if options.json:
        extras = {"related": [*map(_as_json, results.related)], "claims": msgspec.to_builtins(claims)}
        emit_json({"mode": results.mode, "hits": [*map(_as_json, results.hits)], **extras})
        return
    if not results.hits and not claims:
        say(NOTHING)
    short_ids = _short_ids(folder, {hit.session for hit in [*results.hits, *results.related] if hit.session})
    for label, hits in (("", results.hits), ("related · ", results.related)):
        for hit in hits:
            session = f" · session {short_ids[hit.session]}" if hit.session else ""
            mark = " · has none of the words" * (not label and lacks_words(hit, results))
            emit(label + heading(hit) + session + mark, "dim")
            emit(f"  {quotation(hit, results)}")
    for claim in claims:
        emit(f"claim · {claim.heading}", "dim")
        emit(f"  {claim.told}")


def _short_ids(folder: Folder, sessions: set[str]) -> dict[str, str]:
    """Return the start of each id that `sessions show` takes."""
    if not sessions:
        return {}
    return with_catalog(folder, lambda catalog: {id: catalog.short_id(id) for id in sessions})


def index(arguments: list[str]) -> None:
    description = "Show, rebuild or delete the search index, which holds only copies; or download the models."
    parser = command_parser("index", description, json=True)
    actions = ["status", "rebuild", "clear", "download"]
    parser.add_argument("action", nargs="?", default="status", choices=actions)
    parser.add_argument(
        "--mode", choices=MODES, help="what to rebuild or download for (default: recall.mode)"
    )
    options = parser.parse_args(arguments)
    folder = Folder.open()
    mode: Mode = options.mode or folder.config.recall.mode
    if options.action == "download":
        mode = "semantic" if mode == "keyword" else mode
        _download(folder, mode)
    if options.action in ("rebuild", "clear"):
        remove_index(folder.home)
    if options.action == "clear":
        say("The index is deleted. No turn, entry or note was; the next search builds it again.")
        return
    if options.action != "status":
        with Bars() as progress:
            say_each(update_index(folder, mode, progress))
        update_graph(folder)
    status = index_status(folder)
    if options.json:
        emit_json(asdict(status))
    else:
        emit("\n".join(status.lines()))


def _download(folder: Folder, mode: Mode) -> None:
    try:
        from boundmem.recall.semantic import models
    except ImportError:
        raise LocalModelError(f"Nothing was downloaded: {NO_EXTRA}") from None
    config = folder.config.recall
    wanted = [(config.embedding_model, models.EMBEDDER), (config.rerank_model, models.RERANKER)]
    for name, layout in wanted[: MODES.index(mode)]:
        models.download(name, layout)
        say(f"{name} is on this device.")
    if config.mode != mode:
        say(f'Search with --mode {mode}, or set "recall": {{"mode": "{mode}"}} in {folder.home.config_file}.')


def _as_json(hit: Hit) -> dict[str, object]:
    fields = msgspec.structs.asdict(hit) | {"at": hit.at and hit.at.isoformat()}
    return {name: value for name, value in fields.items() if name != "passage"}
