"""Uses the extension as a person would, in $CODE_SERVER under Chromium, on the repository in the current folder.

usage: drive_vscode.py SCENARIO

It needs network and process namespaces of its own. It leaves screenshots in $SCREENSHOTS, if that is set.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from json import dumps
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page, expect, sync_playwright
from playwright.sync_api import TimeoutError as PageTimeoutError
from read_report import CHROMIUM_FLAGS

PORT = 8080
PATIENCE_SECONDS = 60
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "security.workspace.trust.startupPrompt": "never",
    "terminal.integrated.gpuAcceleration": "off",
    "files.autoSave": "off",
}


@contextmanager
def editor(is_trusted: bool) -> Iterator[Page]:
    data = Path.home() / "code-server"
    (data / "User").mkdir(parents=True)
    (data / "User/settings.json").write_text(dumps(SETTINGS))
    program = Path(os.environ["CODE_SERVER"])
    # It needs the Node that was installed with it, and no marketplace.
    environment = os.environ | {"PATH": f"{program.parent}:{os.environ['PATH']}", "EXTENSIONS_GALLERY": "{}"}
    command = [str(program), "--user-data-dir", str(data), "--extensions-dir", str(data / "extensions")]
    subprocess.run([*command, "--install-extension", os.environ["EXTENSION"]], env=environment, check=True)
    command += ["--auth", "none", "--bind-addr", f"127.0.0.1:{PORT}", "--disable-telemetry", "--disable-update-check"]
    if is_trusted:
        command.append("--disable-workspace-trust")
    subprocess.Popen(command, env=environment)
    wait_for_port()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.goto(f"http://127.0.0.1:{PORT}/?{urlencode({'folder': Path.cwd()})}")
        try:
            page.get_by_role("treeitem", name="prd.md").click()
            yield page
        finally:
            screenshot(page, "end")


def wait_for_port() -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", PORT)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError("code-server did not start")


def screenshot(page: Page, name: str) -> None:
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{sys.argv[1]}-{name}.png")


def pick(page: Page, query: str, row: str) -> None:
    page.keyboard.press("F1")
    page.locator(".quick-input-box input").fill(query)
    page.locator(".quick-input-list .monaco-list-row", has_text=row).first.click()


def palette(page: Page, command: str) -> None:
    pick(page, f">{command}", command)


def lens(page: Page, title: str) -> Locator:
    return page.locator(".codelens-decoration").get_by_text(title, exact=True)


def terminal(page: Page, text: str) -> Locator:
    return page.locator(".xterm-rows", has_text=text).first


def click_until(link: Locator, result: Locator) -> None:
    """A click that comes right after a quick fix is sometimes lost."""
    for _ in range(4):
        link.click()
        with suppress(PageTimeoutError):
            result.wait_for(timeout=PATIENCE_SECONDS * 250)
            return
    raise TimeoutError("the lens does nothing")


def token(page: Page, text: str) -> Locator:
    return page.locator(".view-line span span").get_by_text(text, exact=True).first


def expect_colours(page: Page) -> None:
    # Without the grammar, a hint's kind is no token of its own.
    expect(token(page, "shell")).to_be_visible()
    assert token(page, "shell").get_attribute("class") != token(page, "test -e b.txt").get_attribute("class")


def working(page: Page) -> None:
    expect_colours(page)
    palette(page, "View: Focus Problems")
    problem = page.locator(".markers-panel").get_by_text("is not a kind of hint")
    problem.dblclick()
    expect(page.locator(".squiggly-error")).to_have_count(1)
    # VS Code drops a request for fixes that is made before its own, for the light bulb, has been answered.
    page.locator(".lightBulbWidget, .lightbulb-glyph, [class*='codicon-gutter-lightbulb']").first.wait_for()
    page.keyboard.press("Control+.")
    fix = page.locator(".action-widget .monaco-list-row.focused", has_text="file-exists")
    expect(fix).to_be_visible()
    screenshot(page, "diagnostic")
    page.keyboard.press("Enter")
    expect(problem).to_have_count(0)

    # The fix is not saved yet, so the lens must save it.
    click_until(lens(page, "Check").first, terminal(page, "Green: 0 of 1 task"))
    lens(page, "Run").first.click()
    expect(terminal(page, "Next:")).to_be_visible()
    screenshot(page, "run")

    pick(page, str(Path.cwd() / ".zurdo/config.toml"), "config.toml")
    expect(page.locator(".tab.active")).to_contain_text("config.toml")
    page.locator(".editor-instance .view-line").first.click()
    page.keyboard.press("Control+Home")
    page.keyboard.insert_text("defalts = 1\n")
    palette(page, "View: Focus Problems")
    expect(page.locator(".markers-panel").get_by_text("defalts")).to_be_visible()


def untrusted(page: Page) -> None:
    expect_colours(page)
    page.wait_for_timeout(5000)
    # Its output channel shows that the extension is active, and has had its chance to start zurdo.
    palette(page, "Output: Show Output Channels...")
    page.keyboard.insert_text("zurdo")
    expect(page.locator(".quick-input-list").get_by_text("zurdo", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    started = Path(os.environ["NOTES"]) / "started"
    assert not started.exists(), "zurdo was started in an untrusted workspace"
    expect(lens(page, "Check")).to_have_count(0)
    screenshot(page, "restricted")

    palette(page, "Workspaces: Manage Workspace Trust")
    page.get_by_role("button", name="Trust", exact=False).filter(has_text="Trust").first.click()
    expect(lens(page, "Check").first).to_be_visible()
    assert started.exists()


def missing(page: Page) -> None:
    expect(page.locator(".notification-toast", has_text="The zurdo program was not found")).to_be_visible()
    screenshot(page, "message")
    page.get_by_role("button", name="How to install").click()
    preview = page.frame_locator("iframe.webview").frame_locator("#active-frame")
    expect(preview.get_by_role("heading", name="Install zurdo")).to_be_visible()

    folder = Path.home() / ".local/bin"
    folder.mkdir(parents=True)
    (folder / "zurdo").symlink_to(os.environ["ZURDO"])
    page.keyboard.press("Escape")
    palette(page, "zurdo: Restart the Language Server")
    page.get_by_role("treeitem", name="prd.md").first.click()
    expect(lens(page, "Check").first).to_be_visible()


if __name__ == "__main__":
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    scenario = {"working": working, "untrusted": untrusted, "missing": missing}[sys.argv[1]]
    with editor(is_trusted=scenario is not untrusted) as opened:
        scenario(opened)
