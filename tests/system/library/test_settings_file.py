"""Visual Studio's XML settings file, in place of a provider file."""
import json
import re
import urllib.request

import pytest

from product import WEATHER, cvviz, documented_block, record, report, rows, run
from sanitizers import BABELTRACE

GUID = "9f34bddd-eae4-40c9-b668-91d78fc0b316"
OTHER = "01234567-89ab-cdef-0001-0203040506ff"
CLEAN = f"""<?xml version="1.0" encoding="utf-8"?>
<LocalConfig MajorVersion="1">
  <Markers>
    <MarkerProvider Name="Météo" Guid="{GUID}" Level="High" Categories="8,0,1,3-5" />
    <MarkerProvider Name="Off" Guid="{OTHER}" Level="Everything" IsEnabled="false" />
  </Markers>
</LocalConfig>
"""
RULES = [("Météo", GUID, True, "high", "0-1,3-5,8"), ("Off", OTHER, False, "low", "all")]


def understood(path, **options):
    read = json.loads(cvviz("providers", path, "--format", "json", **options).stdout)
    names = ["name", "guid", "enabled", "importance", "categories"]
    return [tuple(row[name] for name in names) for row in read["rows"]], read["warnings"]


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "settings.xml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def with_providers(*attributes):
    elements = "".join(f"\n<MarkerProvider {text}/>" for text in attributes)
    return f"<Config><Markers>{elements}</Markers></Config>"


AS_SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace("utf-8", "utf-16").encode("utf-16"),
    "utf-16-declared-as-8": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-8-declared-as-16": CLEAN.replace("utf-8", "utf-16"),
    "windows-1252": CLEAN.replace("utf-8", "Windows-1252").encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "blank-lines-first": "\n  \n" + CLEAN,
    "no-declaration": CLEAN.split("\n", 1)[1],
    "other-root": CLEAN.replace("LocalConfig", "Config"),
    "lower-case": CLEAN.lower().replace("météo", "Météo").replace("off", "Off"),
    "upper-case-values": re.sub("High|Everything|false", lambda word: word[0].upper(), CLEAN),
    "braces": CLEAN.replace(GUID, f" {{{GUID.upper()}}} "),
    "default-namespace": re.sub(r"<(\w+)", r'<\1 xmlns="urn:x"', CLEAN),
    "prefixes": re.sub("<(/?)(?=[LM])", r"<\1v:", CLEAN).replace("Major", 'xmlns:v="urn:x" Major'),
    "pasted": re.sub('"(.*?)"', "“\\1”", CLEAN).replace("  ", "\u00a0 "),
    "references": CLEAN.replace("é", "&#233;"),
    "off": CLEAN.replace('"false"', "'OFF'").replace('"High"', '"High" IsEnabled="on"'),
    "long-list": CLEAN.replace("8,0,1,3-5", "8;0;1;3-5;" * 5000),
    "comment": CLEAN.replace("<Markers>", "<Markers><!-- <MarkerProvider/> -->"),
    "spaced-list": CLEAN.replace("8,0,1,3-5", "8, 0, 1, 3 - 5").replace("Is", 'Categories="" Is'),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_it_reads_the_same_however_it_was_saved(save, form):
    assert understood(save(AS_SAVED[form])) == (RULES, [])


def test_it_may_come_through_a_pipe():
    assert understood("/dev/stdin", input=CLEAN) == (RULES, [])


def test_a_missing_or_repeated_name_gives_way_to_the_guid(save):
    third = OTHER.replace("0", "1")
    path = save(with_providers(f'Name="A" Guid="{GUID}"', f'Name="A" Guid="{OTHER}"',
                               f'Guid="{third}"', 'Name="B" Level="critical"'))
    assert [rule[:2] for rule in understood(path)[0]] == [
        ("A", GUID), (OTHER, OTHER), (third, third), ("B", None)]


def test_each_setting_that_does_not_apply_is_named(save):
    path = save(f"""<LocalConfig>
<SymbolPath>C:\\symbols</SymbolPath>
<TraceLocation>C:\\traces</TraceLocation>
<JustMyCode><MyCodeDirectory>a</MyCodeDirectory><MyCodeDirectory>b</MyCodeDirectory></JustMyCode>
<FilterConfig><CollectSampleEvents>true</CollectSampleEvents>
<CollectFileIO>true</CollectFileIO><CollectGpuEvents/><CollectClrEvents/></FilterConfig>
<UserBufferSettings><BufferSize>256</BufferSize></UserBufferSettings>
<Markers><MarkerProvider Guid="{GUID}" Levle="High">
<Level>High</Level></MarkerProvider><MarkerProviders/></Markers>
<Novelty/></LocalConfig>""")
    expected = [(2, "SymbolPath", "--symbol-path"), (3, "TraceLocation", "-o"),
                (4, "JustMyCode", "--my-code"), (5, "CollectSampleEvents", "--frequency"),
                (6, "CollectFileIO", "Disk"), (6, "CollectGpuEvents", "GPU"),
                (6, "CollectClrEvents", ".NET"), (7, "UserBufferSettings", "--buffer-size"),
                (8, "Levle", 'Did you mean "Level"?'), (9, "Level", "attributes"),
                (9, "MarkerProviders", 'Did you mean "MarkerProvider"?'),
                (10, "Novelty", "in Markers do.")]
    warnings = understood(path)[1]
    assert len(warnings) == len(expected)
    for warning, (line, setting, advice) in zip(warnings, expected):
        assert advice in warning.split(f"{path}:{line}: {setting} does not apply. ")[1]
    assert f"Warning: {warnings[0]}" in cvviz("providers", path).stdout
    assert warnings[0] in cvviz("providers", path, "--format", "csv").stderr


def test_warnings_are_bounded(save):
    depth = 500
    path = save("<Config>" + "<a/>" * 1049 + "<a>" * depth + "</a>" * depth + "</Config>")
    assert understood(path)[1][50:] == [f"{path}: 1000 more settings do not apply.",
                                        f"{path} has no MarkerProvider, so it keeps all markers."]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
MISTAKES = {
    "level": (CLEAN.replace("High", "Urgent"), 4, 'Critical or Everything, found "Urgent"'),
    "near-level": (CLEAN.replace("High", "Hihg"), 4, 'found "Hihg". Did you mean "High"?'),
    "near-enabled": (CLEAN.replace("false", "fals"), 5, 'Did you mean "false"?'),
    "near-root": (CLEAN.replace("LocalConfig", "LocalConf"), 2, 'Did you mean "LocalConfig"?'),
    "late-declaration": ("<!-- ours -->\n" + CLEAN, 2, "before all else"),
    "after-blank-lines": ("\r\n\r\n" + CLEAN.replace("High", ""), 6, "expected Level"),
    "guid": (CLEAN.replace(OTHER, "123"), 5, "expected a Guid such as"),
    "categories": (CLEAN.replace("3-5", "5-3"), 4, "reversed: expected 3-5"),
    "enabled": (CLEAN.replace("false", "maybe"), 5, 'true or false, found "maybe"'),
    "guid-twice": (CLEAN.replace(OTHER, GUID), 5, '"Météo" on line 4 has this Guid too'),
    "name-twice": (with_providers('Name="A"', 'Name="A"'), 3, "has this Name too"),
    "attribute-twice": (with_providers('Name="A" name="B"'), 2, "Name is set twice"),
    "no-identity": (with_providers('Level="Low"'), 2, "expected a Guid or a Name"),
    "name-of-two-lines": (with_providers('Name="A]&#10;[B"'), 2, "a Name of one line"),
    "name-with-a-comment": (with_providers('Name="A] # B"'), 2, "no # or ; after a ]"),
    "root": ("<html/>", 1, "LocalConfig or Config, found html"),
    "misplaced": (CLEAN.replace("Markers>", "Marker>"), 4, "directly in the root's Markers"),
    "unclosed": (CLEAN.replace('"false" />', '"false">'), 6, "expected an end tag"),
    "cut-short": (CLEAN[:CLEAN.index("Level")], 4, "the file ends too early"),
    "ampersand": (CLEAN.replace("Off", "R&D"), 5, "&amp;"),
    "undeclared-encoding": (CLEAN.encode("cp1252"), 4, "expected UTF-8 or UTF-16"),
    "entities": (f'<!DOCTYPE Config [<!ENTITY e0 "ha">{LAUGHS}]>' + with_providers('Name="&e12;"'),
                 1, "entities are not read: remove it"),
    "other-file": ('<!DOCTYPE Config SYSTEM "other.dtd"><Config/>', 1, "DOCTYPE"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_gives_the_line_and_what_was_expected(save, mistake):
    content, line, words = MISTAKES[mistake]
    path = save(content)
    said = cvviz("providers", path, status=1).stderr
    assert said.startswith(f"cvviz: {path}:{line}: ") and words in said


@pytest.fixture
def documented(save):
    return save(documented_block("docs/reference/visual-studio.md", "<LocalConfig>"))


def test_record_hands_the_program_a_provider_file(documented, out):
    done = record(out, WEATHER, 2, 2, flags=["--providers", documented])
    assert f"warning: {documented}:2: TraceLocation does not apply" in done.stderr
    assert len(rows("markers", out)) == 5
    stored = next(path for path in out.iterdir() if "providers" in path.name)
    assert stored.read_text().startswith("[Weather]\n")
    assert understood(stored) == (understood(documented)[0], [])


def test_a_name_that_nearly_matches_a_provider_gets_a_suggestion(save, weather):
    path = save(with_providers('Name="weatherap"', 'Name="Another"'))
    near, far = [text for text in report("markers", weather, "--providers", path)["warnings"]
                 if "matched no provider" in text]
    assert near.endswith('Check its name. Did you mean "WeatherApp"?')
    assert far.endswith("Check its name.")


def test_it_filters_when_reading(documented, weather, tmp_path, serve):
    flags, warning = ["--providers", documented], "TraceLocation does not apply"
    read = report("markers", weather, *flags)
    assert [row["provider"] for row in read["rows"]] == ["Weather"] * 5
    assert warning in str(read["warnings"])

    done = cvviz("export", weather, *flags, "--format", "chrome", "-o", tmp_path / "exported")
    assert warning in done.stderr and "Precipitation" not in (tmp_path / "exported").read_text()

    url = serve("view", weather, *flags).url.split("#")[0]
    with urllib.request.urlopen(f"{url}api/report/markers") as answer:
        served = json.load(answer)
    assert len(served["rows"]) == 5 and warning in str(served["warnings"])

    done = run(*BABELTRACE, weather,
               "--component=flt.cvmarkers.timeline", f'--params=providers="{documented}"')
    assert done.stdout.count('provider = "Weather"') == 5 and warning in done.stderr
