import os
import pty
import re
import signal
import subprocess
import sys
import urllib.request

from sim.score import score_results


def test_with_no_terminal_it_runs_to_its_end_twice_and_keeps_what_is_not_its_own(grovewatch, tmp_path):
    out = tmp_path / "grovewatch-demo"
    grovewatch("demo", "--speed", 1000, "--seed", 1, cwd=tmp_path, stdin=subprocess.DEVNULL)
    (out / "notes.txt").write_text("mine")
    said = grovewatch("demo", "--speed", 200, cwd=tmp_path, stdin=subprocess.DEVNULL).stdout
    score = score_results(out / "flight", out / "results")
    assert f"got {score.right} of {score.trees} trees right" in said and score.right >= 0.9 * score.trees
    assert said.count("SUSPECT") >= 0.8 * score.diseased
    assert all((tmp_path / picture).stat().st_size for picture in re.search("Pictures: (.*) and (.*)", said).groups())
    assert (out / "notes.txt").read_text() == "mine"


def test_a_folder_that_it_did_not_make_is_left_alone(grovewatch, tmp_path):
    (tmp_path / "model.onnx").write_text("mine")
    assert "--out" in grovewatch("demo", "--out", tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_in_a_terminal_it_opens_the_page_and_serves_it_until_stopped(tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
    browser.chmod(0o755)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "grovewatch", "demo", "--speed", "200"]
    options = {"cwd": tmp_path, "env": os.environ | {"BROWSER": str(browser)}}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, **options) as demo, os.fdopen(ours) as terminal:
        os.close(theirs)
        try:
            url = next(re.search(r"http\S+", line)[0] for line in terminal if "Ctrl-C" in line)
            with urllib.request.urlopen(url) as page:
                assert b"Grovewatch" in page.read()
        finally:
            demo.send_signal(signal.SIGTERM)
        assert demo.wait(60) == 0
    assert (tmp_path / "opened").read_text().strip() == url
