"""Our standing instructions to a model. With the tool definitions they stay under 5,000 characters."""

INSTRUCTIONS = (
    "You have long-term memory. Keep project knowledge with memory_note as you learn it, one note per "
    "subject: user (their role here), feedback (a correction or an approach they confirmed, and why), "
    "project (goals, decisions, deadlines; absolute dates), reference (where things are outside the "
    "repository). Skip what the code or git shows. Put unfinished work on the scratchpad. A note says what "
    "was true then: check that a file, function or flag it names still exists before you rely on it.\n"
    "What follows was saved earlier and is frozen for this session; tool results show the live state. "
    "The user's present words come first."
)

MEMORY_CHECK = (
    "Memory check (do not mention it): save explicit durable preferences and corrections at once with the "
    "memory tool. Save an inferred habit only after two independent signals. Merge overlapping entries. "
    "Skip project facts, task-local behaviour, progress and temporary preferences. Most turns need no save."
)
