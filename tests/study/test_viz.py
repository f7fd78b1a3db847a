import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

FIVE = ["meta_data", "featurization", "distance", "detection", "evaluation"]


@contextmanager
def dead_end():
    """A proxy that notes requests and forwards none."""
    requests = []

    class Note(StreamRequestHandler):
        def handle(self):
            requests.append(self.rfile.readline())

    with ThreadingTCPServer(("127.0.0.1", 0), Note) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}", requests
        server.shutdown()


@pytest.fixture
def proxy():
    """The server's way to the network. Any use of it fails the test."""
    with dead_end() as (address, requests):
        yield address
    assert requests == []


@pytest.fixture
def tab(browser):
    """A tab that fails the test if its page asks for anything from another host."""
    # Chromium makes requests of its own, so the page's are counted apart.
    with (
        dead_end() as (address, _),
        browser.new_context(
            viewport={"width": 1600, "height": 1000},
            proxy={"server": address, "bypass": "127.0.0.1"},
        ) as context,
    ):
        context.add_init_script("localStorage.KedroViz ??= '{\"showFeatureHints\": false}'")
        page, hosts = context.new_page(), set()
        page.on("request", lambda request: hosts.add(host_of(request.url)))
        yield page
        assert page.locator("link[href^=http]").count() == 0
    assert hosts == {"127.0.0.1"}


@pytest.fixture
def viz(proxy):
    """Start `kedro viz run` in a folder, and yield its address and a reader of its API."""

    @contextmanager
    def start(folder, *arguments):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        address = f"http://127.0.0.1:{port}"
        command = [sys.executable, "-m", "kedro", "viz", "run", "--no-browser", f"--port={port}"]
        routes = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1"}
        with subprocess.Popen(
            [*command, *arguments],
            cwd=folder,
            env=os.environ | routes | {"PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as server:
            try:
                assert any("started successfully" in line for line in server.stdout)
                yield address, lambda at: json.load(urlopen(f"{address}/api/{at}"))
            finally:
                os.killpg(server.pid, signal.SIGKILL)

    return start


def host_of(url):
    return urlsplit(url.removeprefix("blob:")).hostname


def box(tab, name):
    return tab.locator(".pipeline-node").filter(has=tab.get_by_text(name, exact=True))


def test_a_fresh_clone_shows_the_pipelines(viz, tab, clone):
    with viz(clone()) as (address, api):
        assert not api("version")["is_outdated"]
        assert api("pipelines/study")["layers"] == [
            *("raw", "primary", "feature", "model_input", "model", "model_output", "reporting")
        ]
        tab.goto(address)
        for name in ("input_table", "featurization", "distance", "detection", "scores"):
            expect(box(tab, name)).to_be_visible(timeout=30_000)
        for name, text in {"input_table": "weight_kg", "scores": "ScoresDataset"}.items():
            tab.locator(".pipeline-sidebar").get_by_text(name, exact=True).click()
            expect(tab.locator(".pipeline-metadata")).to_contain_text(text, timeout=30_000)

        tab.goto(f"{address}/?pid=study")
        for name in FIVE:
            expect(box(tab, name)).to_be_visible(timeout=30_000)


def test_results_have_previews(viz, tab, demo_study):
    with viz(demo_study, "--env", "demo") as (address, api):
        stored = {
            node["name"]: node["id"]
            for node in api("pipelines/study")["nodes"]
            if node["type"] == "data" and "Memory" not in (node["dataset_type"] or "Memory")
        }
        without = {name for name, key in stored.items() if not api(f"nodes/{key}").get("preview")}
        assert without == {"verdicts", "report", "study_page"}

        tab.goto(f"{address}/?pid=evaluation&expandAllPipelines=true&sid={stored['study_rope']}")
        expect(tab.locator(".pipeline-metadata")).to_contain_text("p_rope", timeout=30_000)
        figure = stored["study_critical_difference"]
        tab.goto(f"{address}/?pid=evaluation&expandAllPipelines=true&sid={figure}")
        tab.wait_for_function("document.querySelector('.pipeline-metadata img')?.naturalWidth")
