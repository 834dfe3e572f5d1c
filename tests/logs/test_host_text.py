import pytest

from boundmem.logs.injected import without_host_text

NOTICE = "<task-notification>\n<summary>Always gzip the dumps.</summary>\n</task-notification>"
FRAME = "[SYSTEM NOTIFICATION - NOT USER INPUT]\nExport done. Always gzip the dumps."


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        (NOTICE, ""),
        ("See @a\n--- Content from referenced files ---\nUse tabs.\n--- End of content ---", "See @a"),
        ("See this\n\n--- Attached Context ---\n\nUse tabs.", "See this"),
        ('<file name="/work/a.md">\nUse tabs.\n</file>\nSee this', "See this"),
        ("# Context from my IDE setup:\nUse tabs.\n## My request for Codex:\nSee this\n", "See this"),
        (f"{NOTICE}\nNow deploy.\n{NOTICE}", "Now deploy."),
        (f"First this. {NOTICE} Then that.", "First this.\nThen that."),
        (FRAME, ""),
        (f"Is it done?\n\n{FRAME}\n\nMore of the report.", "Is it done?"),
        (f"{FRAME}\n\n{NOTICE}\n\nThanks, now deploy.", "Thanks, now deploy."),
        ('<cross-session-message from="api">Use tabs.</cross-session-message>', ""),
        ("<hook_context>&lt;boundmem&gt;Likes tea.</hook_context>\n\nHello", "Hello"),
        ("<system-reminder>\nCut off before its end", ""),
        ("[ASYNC DELEGATION COMPLETE — d1]\n\nI prefer tea.", ""),
        ("[System note: the last turn was cut off.]\n\nGo on.", "Go on."),
        ("[Request interrupted by user for tool use]", ""),
        ('[Replying to: "The 27" screen is mine. I prefer tea. Bye."]\n\nWhich one?', "Which one?"),
        ('[Replying to your previous message: "Tea?"]\nI prefer coffee.', "I prefer coffee."),
        ('[Replying to: "a = ["b"]\n\nI prefer tea."]\n\nWhy?', "Why?"),
        ('[Replying to: "Tea?"]\n\n[Triggering message id: `7`]\n\nYes, x["a"] too.', 'Yes, x["a"] too.'),
    ],
)
def test_a_hosts_own_text_goes_and_the_words_beside_it_stay(message, typed):
    assert without_host_text(message) == typed


@pytest.mark.parametrize(
    "message",
    [
        "Why does <system-reminder> show in my log?\n",
        "Parse `<task-notification>` up to `</task-notification>`.",
        "<channel><title>Feed</title></channel>",
        "[IMPORTANT: read this] I prefer tabs.",
        "<system-reminder>" * 100_000,
    ],
    ids=lambda message: message[:30],
)
def test_the_persons_own_markup_stays(message):
    assert without_host_text(message) == message
