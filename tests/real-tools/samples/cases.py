"""What all samples share."""

Files = dict[str, str]
# The case, which also sets $CASE up to its first slash, and the command.
Cases = list[tuple[str, str]]
# By the name of the fixture.
Samples = dict[str, list[tuple[Files, Cases]]]


def usual(style: str, command: str, none: str | None, only: str = "pass fail skip exit") -> Cases:
    cases = [(f"{case}/{style}", command) for case in only.split()]
    return cases + ([(f"none/{style}", f"{command} {none}")] if none else [])


def coloured(command: str) -> Cases:
    return usual("colour", command, None, "pass fail skip")
