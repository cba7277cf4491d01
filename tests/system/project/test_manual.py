"""The manual, the man pages and --help agree with the product, and their examples run."""
import os
import re
import shutil
import signal
import subprocess

import pytest

from background import console_in
from manual import (MARKDOWN, PAGES, broken_links, commands, exported_names, help_examples, links,
                    missing_paths, options, page_examples, reports, roff)
from product import SOURCE, STATES, documented_block, record, rows, run

MARKERS_GUIDE = "docs/guides/adding-markers.md"


def section(page, heading):
    return re.search(rf"^\.S[HS] {heading}\n(.*?)^\.S[HS] ", roff(page), re.M | re.S)[1]


def tags(text):
    return set(re.findall(r'^\.TP\n\.BI? "?(?:-., )?([\w-]+)', text, re.M))


@pytest.mark.parametrize("faults_in", [broken_links, missing_paths])
def test_each_link_and_source_path_leads_somewhere(faults_in):
    assert SOURCE / "docs/reference/reports.md" in MARKDOWN
    assert [f"{page.relative_to(SOURCE)}: {fault}"
            for page in MARKDOWN for fault in faults_in(page)] == []


def test_a_broken_link_or_source_path_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `top`: a page\n```\n# code\ncat tests/gone.c\n```\n"
                    "[a](#the-top-a-page) [b](page.md#code) ![c](gone.png) `viewer/gone/`\n"
                    "`examples/weather 3`, `docs/patterns/PATTERN.md`, `build/viewer/cvviz`\n")
    assert broken_links(page) == ["page.md#code", "gone.png"]
    assert missing_paths(page) == ["tests/gone.c", "viewer/gone/"]


def test_the_readme_leads_to_each_page():
    listed = {target for index in ("README.md", "docs/reference/diagnosis.md")
              for _, target, _ in links(SOURCE / index)}
    assert {page.resolve() for page in MARKDOWN if page.name != "README.md"} - listed == set()


@pytest.mark.parametrize("page", sorted(path.name for path in PAGES.iterdir()))
def test_a_page_is_installed_and_renders_without_a_warning(page, prefix):
    name, number = page.split(".")
    done = run("man", "--warnings=w", "-M", prefix / "share/man", number, name)
    assert "SEE ALSO" in done.stdout and done.stderr == ""


def test_each_function_leads_to_the_librarys_page(prefix):
    only_for_the_headers = re.compile("cv_loaded|cv_is_listening|cv_vs_")
    names = {name for name in exported_names() if not only_for_the_headers.match(name)}
    names.add("CV_SPAN_SCOPE")
    pages = prefix / "share/man/man3"
    assert {path.stem for path in pages.iterdir()} == names | {"cvmarkers"}
    found = run("man", "-M", pages.parent, "--where", *names).stdout.splitlines()
    assert found == [str(pages / "cvmarkers.3")] * len(names)
    for name in names:
        assert re.sub("_(v|text)$", "", name) in section("cvmarkers.3", "SYNOPSIS")


@pytest.mark.parametrize("command", commands())
def test_the_page_has_just_the_options_of_a_command(command):
    text = section("cvviz.1", command)
    if "SELECTION" in text:
        text += section("cvviz.1", "SELECTION")
    if "options of\n.BR record" in text:
        text += section("cvviz.1", "record").replace('.BI "--repeat', "")
    assert tags(text) | {"--help"} == options(command)


def test_the_page_has_just_the_reports_and_states_that_there_are():
    assert tags(section("cvviz.1", "REPORTS")) == set(reports())
    assert tags(section("cvviz.1", "STATES")) == set(STATES)


def test_the_provider_files_page_has_the_keys_of_the_manual():
    page = (SOURCE / "docs/reference/provider-files.md").read_text()
    table = page.partition("| Key |")[2].split("\n\n")[0]
    assert tags(section("cvmarkers-providers.5", "Keys")) == set(re.findall(r"\n\| `(\w+)`", table))


@pytest.fixture(scope="module")
def props(tmp_path_factory):
    """The files, programs and recordings that the examples name."""
    directory = tmp_path_factory.mktemp("props")
    (directory / "big.tar").write_bytes(bytes(1 << 16))
    (directory / "frames.c").write_text(documented_block(MARKERS_GUIDE, "#include <cvmarkers.h>"))
    (directory / "jobs.c").write_text(page_examples("cvmarkers.3")[0])
    (directory / "quiet.providers").write_text(page_examples("cvmarkers-providers.5")[0])
    for program in ("server", "solver"):
        (directory / program).symlink_to("/bin/true")
    record(directory / "before", "sleep", 2)
    for copy in ("after", "cvviz-sleep-1"):
        shutil.copytree(directory / "before", directory / copy)
    return directory


@pytest.fixture
def follow(props, prefix, tmp_path):
    """Types lines into a shell, with Ctrl-C for a viewer, and gives the directory they ran in."""
    # The shell would split the flags of pkg-config at the spaces of the real prefix.
    (tmp_path / "prefix").symlink_to(prefix)
    libraries = next(prefix.glob("**/libcvmarkers.so")).parent
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "pkg-config").write_text(f'#!/bin/sh\nexec {shutil.which("pkg-config")} '
                                      f'--define-variable=prefix={tmp_path}/prefix "$@"\n')
    (tools / "pkg-config").chmod(0o755)
    environment = {**os.environ, "PATH": f"{tools}:{prefix}/bin:{os.environ['PATH']}",
                   "PKG_CONFIG_PATH": f"{libraries}/pkgconfig", "LD_LIBRARY_PATH": str(libraries)}
    here = tmp_path / "here"

    def type_in(lines):
        assert lines
        shutil.rmtree(here, ignore_errors=True)
        shutil.copytree(props, here, symlinks=True)
        with console_in(tmp_path) as console:
            environment["CVVIZ_RUNTIME_DIR"] = str(console.sockets)
            for line in lines:
                with subprocess.Popen(f"exec {line}", shell=True, cwd=here, env=environment,
                                      text=True, stdout=subprocess.PIPE) as process:
                    for printed in process.stdout:
                        if printed.startswith("http://127.0.0.1"):
                            process.send_signal(signal.SIGINT)
                assert process.returncode == 0, line
        return here

    return type_in


@pytest.mark.scheduler
@pytest.mark.parametrize("command", commands())
def test_help_has_examples_that_run(command, follow):
    examples = help_examples(command)
    assert examples and all(example.split()[1] == command for example in examples)
    for example in examples:
        running = ["cvviz start --ring 8M -o flight -- sleep 600"]
        follow(running * (command in ("status", "snapshot", "stop")) + [example])


@pytest.mark.scheduler
def test_the_examples_of_the_commands_page_run(follow):
    for example in page_examples("cvviz.1"):
        here = follow(example.splitlines())
    assert (here / "slow.html").exists()


def test_the_example_of_the_librarys_page_records_its_markers(follow):
    here = follow(page_examples("cvmarkers.3")[1].splitlines())
    assert {(row["type"], row["text"]) for row in rows("markers", here / "cvviz-jobs-1")} == {
        ("counter", "queued"), ("flow", "hand over"), ("span", "job 1"), ("flag", "all done")}


def test_the_example_of_the_provider_files_page_leaves_the_flag(follow):
    build = page_examples("cvmarkers.3")[1].splitlines()[0]
    here = follow([build, *page_examples("cvmarkers-providers.5")[1].splitlines()])
    assert [row["text"] for row in rows("markers", here / "cvviz-jobs-1")] == ["all done"]


@pytest.mark.scheduler
def test_the_readmes_commands_run(follow):
    here = follow(documented_block("README.md", "cvviz report findings").splitlines())
    assert (here / "big.tar.xz").exists()


@pytest.mark.scheduler
def test_the_markers_guides_program_records_its_markers(follow):
    here = follow(documented_block(MARKERS_GUIDE, "cc frames.c").splitlines())
    assert len(rows("markers", here / "cvviz-frames-1")) == 4
