"""What --help, the man pages and the Markdown pages say."""
import re
from functools import cache

from product import SOURCE, cvviz

PAGES = SOURCE / "docs/man"
MARKDOWN = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.md")])
SOURCE_PATH = re.compile(r"(?<![\w/.-])(?:\.\.?/)*((?:\.ci|build-aux|docs|examples|include|"
                         r"libcvmarkers|tests|viewer)/[\w./*-]*)")


@cache
def help_text(*command):
    return cvviz(*command, "--help").stdout


def names_in(text):
    """The first column of a table of commands or reports."""
    return re.findall(r"^  (?!cvviz )([a-z][a-z-]*) ", text, re.M)


def commands():
    return names_in(help_text())


def reports():
    return names_in(help_text("report"))


def options(command):
    return set(re.findall(r"^  (?:-., )?(--[a-z-]+)", help_text(command), re.M))


def help_examples(command):
    return re.findall(r"^  (cvviz .*)", help_text(command).partition("Examples:\n")[2], re.M)


def roff(page):
    """The page's source, without the escapes that only keep characters as they are."""
    return (PAGES / page).read_text().replace("\\-", "-").replace("\\&", "")


def page_examples(page):
    return re.findall(r"^\.EX\n(.*?)^\.EE$", roff(page), re.M | re.S)


def exported_names():
    """The functions and variables that the public headers declare."""
    headers = "".join(path.read_text() for path in (SOURCE / "include").glob("*.h"))
    return set(re.findall(r"^CV_EXPORT_ [^(;]*?(\w+)[(;]", headers, re.M))


def prose(page):
    """The page without its fenced blocks."""
    return "".join(page.read_text().split("```")[::2])


def anchors(page):
    """Those that GitHub makes of the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def links(page):
    """Each relative link as it is written, with its file and its anchor."""
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path if path else page).resolve(), anchor


def broken_links(page):
    return [link for link, target, anchor in links(page)
            if not target.exists() or (anchor and anchor not in anchors(target))]


def is_in_source(path):
    """A word in capitals stands for any name, and a program for its C file."""
    pattern = re.sub(r"\b[A-Z]{2,}\b", "*", path).rstrip("/.")
    return any(SOURCE.glob(pattern)) or any(SOURCE.glob(f"{pattern}.c"))


def missing_paths(page):
    text = re.sub(r"\]\([^)]*\)", "]", page.read_text())
    return [path for path in SOURCE_PATH.findall(text) if not is_in_source(path)]
