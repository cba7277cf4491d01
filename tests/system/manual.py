"""What --help and the man pages say."""
import re
from functools import cache

from product import SOURCE, cvviz

PAGES = SOURCE / "docs/man"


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
