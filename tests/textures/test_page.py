"""The grading page, on a server that each test starts for itself."""

import base64
import io
import json
import signal
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from parallelgp.errors import InputError
from parallelgp.textures.server import Server
from tests.commands import ended, started
from tests.textures.pictures import drawn, load

GENERATE = "-m", "parallelgp", "texture", "generate", "--out", "run", "--size", 40


@contextmanager
def serving(*words):
    with started(*GENERATE, *words) as process:
        line = next((line for line in process.stdout if line.startswith("Open ")), None)
        assert line, process.stderr.read()
        yield process, line.split()[1]


def grades():
    return json.loads(Path("run/grades.json").read_bytes())["grades"]


def shown(page, n_graded):
    expect(page.locator("#progress")).to_contain_text(f"graded {n_graded} of", timeout=60_000)
    return page.inner_text("code")


def test_grading_survives_a_kill_and_ends_with_the_stop_button(browser):
    events, given = [], {}
    with closing(browser.new_page(viewport={"width": 375, "height": 700})) as page:
        with serving() as (process, address):
            page.on("console", log := lambda event: events.append(event))
            page.on("pageerror", log)
            page.goto(address)
            formula = shown(page, 0)
            picture = base64.b64decode(page.get_attribute("#texture", "src").partition(",")[2])
            np.testing.assert_array_equal(load(io.BytesIO(picture)), drawn(formula, 512, 512))
            for key, grade in ("7", 7), ("0", 10), ("1", 1):
                given[formula] = grade
                page.keyboard.press(key)
                formula = shown(page, len(given))
                assert grades() == given
            page.keyboard.press("u")
            assert shown(page, 2) == list(given)[-1]
            page.get_by_role("button", name="4", exact=True).click()
            given[list(given)[-1]] = 4
            assert shown(page, 3) == formula
            assert page.locator("#best li").all_inner_texts() == ["Grade 10", "Grade 7", "Grade 4"]
            assert page.evaluate("document.documentElement.scrollWidth") == 375
            assert events == []
            process.kill()
            process.wait()
        assert grades() == given

        with serving("--resume") as (process, new_address):
            assert urlsplit(new_address).path != urlsplit(address).path
            page.goto(new_address)
            assert shown(page, 3) == formula
            page.click("#stop")
            expect(page.locator("#message")).to_contain_text("3 textures saved", timeout=60_000)
            assert ended(process).returncode == 0
    np.testing.assert_array_equal(load("run/texture-1.png"), drawn(list(given)[1], 40, 40))
    assert Path("run/texture-1.txt").read_text().startswith(f"value = {list(given)[1]}\n")


def test_only_the_page_is_answered_and_a_signal_saves():
    with serving() as (process, address):
        url = urlsplit(address)
        assert url.hostname == "127.0.0.1"
        own = {"Origin": f"http://{url.netloc}", "Content-Type": "application/json"}

        def ask(method, path, body=None, headers=own):
            with closing(HTTPConnection(url.netloc, timeout=60)) as connection:
                connection.request(method, path, body, headers)
                response = connection.getresponse()
                assert "default-src 'none'" in response.headers["Content-Security-Policy"]
                assert "access-control" not in str(response.headers).lower()
                return response.status, response.read()

        view, answer = f"{url.path}view", f"{url.path}answer"
        turn = json.loads(ask("GET", view)[1])["turn"]
        good = json.dumps({"turn": turn, "answer": 5})
        for path in "/", "/view", f"{url.path[:-2]}/view", "/%C3%A9/view":
            assert ask("GET", path)[0] == ask("POST", path.replace("view", "answer"))[0] == 403
        assert ask("GET", f"{url.path}../server.py")[0] == 404
        for name, value in (
            ("Host", f"other.invalid:{url.port}"),
            ("Origin", "http://other.invalid"),
            ("Origin", "null"),
        ):
            assert ask("GET", view, None, own | {name: value})[0] == 403
            assert ask("POST", answer, good, own | {name: value})[0] == 403
        assert ask("POST", answer, good, {"Content-Type": "application/json"})[0] == 403
        assert ask("POST", answer, good, own | {"Content-Type": "text/plain"})[0] == 415
        for length in "-1", "1000000000":
            assert ask("POST", answer, None, own | {"Content-Length": length})[0] == 413
        wrong = [json.dumps({"turn": turn, "answer": each}) for each in (0, 11, 5.5, True, [])]
        for body in *wrong, "", "[" * 250, b"\xff":
            assert ask("POST", answer, body)[0] == 400
        assert grades() == {}

        for _ in range(2):  # the second is about a texture that is no longer on show
            assert json.loads(ask("POST", answer, good)[1])["graded"] == 1
        process.send_signal(signal.SIGINT)
        result = ended(process)
    assert (result.returncode, result.stderr, [*grades().values()]) == (75, "", [5])
    assert load("run/texture-1.png").shape == (40, 40)


def test_the_server_is_on_loopback_and_a_port_in_use_is_refused():
    with Server() as server:
        host, port = server.socket.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(InputError, match=f"cannot use port {port}"):
            Server(port)
