"""Calls every tool of `zurdo mcp serve` with the official client, and compares each answer with its command's output.

Run it in the repository that tests/cli/mcp sets up, with zurdo's path as the argument.
"""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

ZURDO = sys.argv[1]
PRD = {"prd": "prd.md"}
CALLS: dict[str, tuple[dict[str, str], str]] = {
    "search_symbols": ({"name": "load"}, "lumen query --name load"),
    "find_callers": ({"name": "load"}, "lumen query --callers load"),
    "find_references": ({"name": "load"}, "lumen query --references load"),
    "file_outline": ({"path": "src/lib.rs"}, "lumen query --outline src/lib.rs"),
    "find_related": ({"query": "settings"}, "pyxis query settings"),
    "match_lessons": (PRD, "reason match prd.md"),
    "run_report": (PRD, "report prd.md"),
    "pending_signoffs": (PRD, "review prd.md --format json"),
    "validate_prd": (PRD, "validate prd.md --format json"),
    "sign_off": ({**PRD, "address": "task-a:2"}, "review prd.md --sign task-a:2"),
}


def printed(command: str, folder: Path) -> str:
    """Without the next command to type, which only a person is told."""
    ran = subprocess.run([ZURDO, *command.split()], cwd=folder, capture_output=True, text=True, check=True)
    return ran.stdout.partition("\nNext: ")[0]


def timeless(text: str) -> list[str]:
    return [line for line in text.splitlines() if "generated_at" not in line]


async def answer(client: Client, tool: str, arguments: dict[str, str], *, is_error: bool = False) -> str:
    result = await client.call_tool(tool, arguments)
    assert result.is_error == is_error, result
    return "".join(block.text + "\n" for block in result.content)


async def main() -> None:
    # A criterion can be signed only once, so the command signs it in a twin of the repository.
    twin = shutil.copytree(Path.cwd(), Path.cwd().with_name("twin"))
    server = StdioServerParameters(command=ZURDO, args=["mcp", "serve"], env=dict(os.environ))
    async with Client(stdio_client(server)) as client:
        listed = [tool.name for tool in (await client.list_tools()).tools]
        assert sorted(listed) == sorted(CALLS), listed
        for tool, (arguments, command) in CALLS.items():
            expected = printed(command, twin if tool == "sign_off" else Path.cwd())
            assert timeless(await answer(client, tool, arguments)) == timeless(expected), tool

        assert "outside the repository" in await answer(client, "run_report", {"prd": "../twin/prd.md"}, is_error=True)
        assert await answer(client, "search_symbols", {"name": "added"}) == "no results\n"
        Path("src/new.rs").write_text("fn added() {}\n")
        assert "src/new.rs:1:" in await answer(client, "search_symbols", {"name": "added"})
    print(f"called {len(listed)} tools")


asyncio.run(main())
