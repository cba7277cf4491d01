"""A picked segment: its marks, its stacks and their source."""
import pytest
from selenium.webdriver import Keys

from page import RED, middle
from product import SOURCE, longest, record, rows, run

INK = "#1f2630"


@pytest.fixture
def wait(showcase):
    return longest(showcase, "waiter", "synchronization")


@pytest.fixture
def with_source(showcase):
    """The arguments of cvviz view that lead from the recording's source tree to this one."""
    file = next(row["file"] for row in rows("execution", showcase) if row["function"] == "compute")
    return showcase, "--source-map", f"{file.removesuffix('/tests/programs/showcase.c')}={SOURCE}"


@pytest.fixture
def page(view, with_source, wait):
    page = view(*with_source)
    page.click_at(page.x(middle(wait)), page.y("waiter"))
    return page


def functions(page):
    return [row["Function"].removesuffix(" [inlined]") for row in page.table()]


def test_it_enlarges_and_a_line_joins_it_to_its_waker(page, wait):
    top = page.lane("waiter")[0]
    assert page.pixels(page.x(middle(wait)), top + 3) == [RED]
    end = page.x(wait["start_ns"] + wait["duration_ns"])
    for y in (page.y("holder"), page.y("holder", "Showcase / Steps"), top - 4):
        assert INK in page.pixels(end - 2, y, 5)
    page.press(Keys.ESCAPE)
    assert RED not in page.pixels(page.x(middle(wait)), top + 3)
    assert INK not in page.pixels(end - 2, page.y("holder"), 5)


def test_the_tabs_have_its_stack_and_its_wakers(page, wait):
    assert functions(page) == wait["stack"] and "Object ledger" in page.text("#tab")
    page.click("Unblocking Stack")
    assert functions(page) == wait["waker_stack"] and "hold_ledger" in functions(page)
    assert page.text("#tab h2") == f"Woken by holder, {wait['waker_tid']}"


def test_one_key_jumps_to_the_waker(page, wait):
    page.press("j")
    assert page.text("#tab").startswith(f"Execution holder, {wait['waker_tid']}")
    assert page.names("chosen")[0] == "holder"


def test_a_caret_marks_the_nearest_sample(page, showcase):
    work = longest(showcase, "holder", "execution")
    page.click_at(page.x(middle(work)), page.y("holder"))
    page.press("f")
    page.click_at(page.x(middle(work)), page.y("holder"))
    amount, unit = page.text("#tab").split("Sample at ")[1].split()[:2]
    time = float(amount) * {"ms": 1e6, "s": 1e9}[unit]
    assert abs(time - middle(work)) < 2e6 and "compute" in functions(page)
    y = page.lane("holder")[0] + 4
    assert INK in page.pixels(page.x(time) - 3, y, 7)
    assert INK not in page.pixels(page.x(time) + 20, y, 7)


def test_a_stack_can_be_copied(page, wait):
    page.click("Copy")
    page.click("#search")
    page.press("v", holding=Keys.CONTROL)
    pasted = page.find("#search").get_attribute("value")
    assert pasted.startswith(wait["stack"][0]) and "/showcase.c:" in pasted


def test_a_double_click_on_a_frame_shows_its_line(page):
    page.double_click(page.named("await_ledger", "td"))
    assert page.text("dialog [aria-current]").endswith("/* The long wait. */")


@pytest.mark.scheduler
def test_the_source_map_finds_sources_that_have_moved(view, out, tmp_path):
    built, moved = tmp_path / "built", tmp_path / "moved"
    built.mkdir()
    (built / "nap.c").write_text("#include <unistd.h>\nint main(void) {\nusleep(200000); // <b>\n}")
    run("cc", "-g", "-o", tmp_path / "nap", built / "nap.c")
    record(out, tmp_path / "nap")
    built.rename(moved)

    def source(*flags):
        page = view(out, *flags)
        page.click_at(page.x(middle(longest(out, "nap", "sleep"))), page.y("nap (main)"))
        page.double_click(page.named("main", "td"))
        return page

    assert "--source-map OLD=NEW" in source().text("dialog")
    page = source("--source-map", f"{built}={moved}")
    assert page.text("dialog [aria-current]") == "usleep(200000); // <b>"


def test_the_keyboard_alone_reaches_a_segment_and_its_source(view, with_source):
    page = view(*with_source, at="")
    page.press("3", Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert page.names("chosen")[0] == "waiter"
    for _ in range(300):
        if "Object ledger" in page.text("#tab"):
            break
        page.press("," if "API sem_wait" not in page.text("#tab") else ".")
    for _ in range(60):
        if page.browser.switch_to.active_element.tag_name == "tr":
            break
        page.press(Keys.TAB)
    page.press(*[Keys.DOWN] * functions(page).index("await_ledger"), Keys.ENTER)
    assert "The long wait" in page.text("dialog [aria-current]")


def test_keys_that_come_faster_than_the_answers_each_go_on_from_the_last(page, wait):
    page.press(",")
    page.script("""for (const key of ",..f") dispatchEvent(new KeyboardEvent("keydown", {key}))""")
    page.settle()
    start, end = page.range()
    assert "Object ledger" in page.text("#tab")
    assert wait["duration_ns"] < end - start < 1.2 * wait["duration_ns"]
