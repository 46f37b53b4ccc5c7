from dataclasses import replace

import pytest

from sesgo.analysis.census import Columns
from sesgo.analysis.highlights import pieces
from sesgo.analysis.report import write_report
from sesgo.analysis.sheets import write_sheet
from sesgo.errors import InputError
from sesgo.records import Evidence, Prediction, Status
from sesgo.tables import read_results, read_rows, write_results, write_rows
from sesgo.taxonomy import EDOS

MARKUP = '</blockquote><b id=stray>bold</b> &amp; {{ 1 + 1 }} "quoted"'
TOP = f"🙂🙂 she is bossy {MARKUP}"
SCORES = {task.name: dict.fromkeys(task.labels, 0.1) for task in EDOS.tasks[1:]}


def post(number):
    flagged = number % 10 == 0
    return Prediction(
        f"post-{number}",
        TOP if number in (0, 10) else f"remark number {number % 195}",
        Status.OK,
        "toy",
        "es" if number < 50 else "en",
        flagged,
        0.99 - number / 1000 if flagged else 0.1,
        {"category": "animosity", "type": "stereotype"} if flagged else {},
        SCORES,
        (Evidence(10, 15, "bossy", 1.0),) if number in (0, 10) else (),
        {"Fecha": f"{13 + number % 5}/03/2024", "forum": MARKUP if number % 2 else "x" * 300, "n": number},
    )


POSTS = [
    *map(post, range(200)),
    Prediction("a", "", Status.EMPTY, "toy"),
    Prediction("b", "", Status.DELETED, "toy"),
]


def save(path, posts):
    write_results(path, [post.to_dict() for post in posts], EDOS)
    return path


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return save(tmp_path_factory.mktemp("scan") / "results.jsonl", POSTS)


@pytest.fixture(scope="module")
def report(run, results):
    done = run("report", results, "-o", results.with_name("report.html"), "--by", "forum", "--by", "n")
    assert done.returncode == 0, done.stderr
    return results.with_name("report.html")


@pytest.fixture(scope="module")
def labelled(run, results):
    sheet, output = results.with_name("sheet.csv"), results.with_name("labelled.html")
    write_sheet(results, sheet, 200)
    rows = read_rows(sheet, expect=["key"])
    write_rows(sheet, [row | {"sexist": "bossy" in row["text"]} for row in rows])
    assert (
        run("report", results, "-o", output, "--sheet", sheet, "--by", "forum", "--no-text").returncode == 0
    )
    return output


def cells(page, selector):
    return [row.split() for row in page.locator(f"{selector} tbody tr").all_text_contents()]


def test_the_page_gives_the_counts_and_calls_them_a_flag_rate(page, report):
    page.goto(report.as_uri())
    assert page.inner_text("#flag-rate .value") == "10.0%"
    assert page.inner_text("#repeats .value") == "5"
    assert [(row[0], row[-1]) for row in cells(page, "#statuses")] == [
        ("ok", "200"),
        ("empty", "1"),
        ("deleted", "1"),
    ]
    assert cells(page, "#groups")[:2] == [["English", "10.0%", "150"], ["Spanish", "10.0%", "50"]]
    assert cells(page, "#groups")[-1] == ["(180", "others)", "10.0%", "180"]
    assert cells(page, ".kind")[:2] == [["animosity", "100%", "20"], ["threats", "0%", "0"]]
    assert page.locator("#time tbody tr").first.text_content() == "2024-03-13" + "50.0%" + "20" + "40"
    heights = [bar.bounding_box()["height"] for bar in page.locator("#time .rate .bar").all()]
    assert heights[0] > 100 > heights[1] == 0
    assert "prevalence" not in page.inner_text("body").lower()


def test_posts_stay_text_and_nothing_is_loaded(page, report):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert page.locator("blockquote").first.text_content() == TOP
    assert page.locator("mark").all_text_contents() == ["bossy"]
    assert page.locator("#stray, script").count() == 0
    assert page.locator("#posts li").count() == 19
    assert "2 copies" in page.locator("#posts li").first.inner_text()
    assert requests == [report.as_uri()]


def test_a_post_is_blurred_until_it_is_clicked_or_chosen_by_keyboard(page, report):
    def blurred():
        quotes = page.locator("blockquote").all()[:3]
        return ["blur" in quote.evaluate("quote => getComputedStyle(quote).filter") for quote in quotes]

    page.goto(report.as_uri())
    assert blurred() == [True, True, True]
    page.locator("#posts li").first.click()
    assert blurred() == [False, True, True]
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert blurred() == [False, False, True]


def test_the_page_fits_a_phone_and_follows_dark_mode(page, report, labelled):
    page.set_viewport_size({"width": 340, "height": 700})
    for path in (report, labelled):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 340
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_a_labelled_sheet_adds_prevalence(page, labelled):
    page.goto(labelled.as_uri())
    figures = [page.inner_text(f"#{name} .value") for name in ("prevalence", "flag-rate", "recall")]
    assert figures == ["1.0%", "10.0%", "100%"]
    assert cells(page, "#groups")[1][:2] == ["Spanish", "4.0%"]
    assert "200 were labelled" in page.inner_text("#methods")


def test_no_text_leaves_out_every_post_id_and_folder(report, labelled):
    for private in ("bossy", "remark number", "post-10"):
        assert private in report.read_text()
        assert private not in labelled.read_text()
    assert str(labelled.parent) not in labelled.read_text()


def test_a_flat_table_gives_the_same_page(report, tmp_path):
    write_report(save(tmp_path / "results.csv", POSTS), tmp_path / "flat.html", Columns(["forum", "n"]))
    assert (tmp_path / "flat.html").read_text().replace("results.csv", "results.jsonl") == report.read_text()


def test_evidence_is_found_for_a_scan_that_has_none(run, tmp_path):
    posts = tmp_path / "posts.txt"
    posts.write_text("Women are too emotional to lead a team.\n")
    run("scan", posts, "--threshold", 0.001, "--explain", "-o", tmp_path / "explained.jsonl")
    (explained,) = read_results(tmp_path / "explained.jsonl")
    for result, is_marked in ((explained, True), (replace(explained, model="another"), False)):
        write_report(save(tmp_path / "plain.jsonl", [replace(result, evidence=())]), tmp_path / "page.html")
        assert (f"<mark>{explained.evidence[0].text}" in (tmp_path / "page.html").read_text()) == is_marked


def test_a_long_post_is_cut_around_its_evidence():
    text = "calm " * 5000 + "bossy" + " calm" * 5000
    shown = pieces(replace(POSTS[0], text=text, evidence=(Evidence(25_000, 25_005, "bossy", 1.0),)))
    assert [piece.text for piece in shown if piece.marked] == ["bossy"]
    assert sum(len(piece.text) for piece in shown) < 1300


@pytest.mark.parametrize(
    ("posts", "words"),
    [([], "found no posts"), (POSTS[-2:], "No post could be scored"), (POSTS[1:2], "0 flagged")],
)
def test_a_scan_with_little_in_it_still_gets_a_page(tmp_path, posts, words):
    write_report(save(tmp_path / "results.csv", posts), tmp_path / "page.html")
    assert words in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (Columns(["planet"]), "no 'planet' column. Its columns are: language, Fecha, forum, n"),
        (Columns(time="forum"), "has no dates"),
    ],
)
def test_a_wrong_column_is_named(results, tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        write_report(results, tmp_path / "page.html", columns)


def test_only_an_earlier_report_is_overwritten(results, tmp_path):
    output = tmp_path / "page.html"
    write_report(results, output)
    write_report(results, output, top=0)
    assert "bossy" not in output.read_text()
    output.write_text("<p>My own page")
    with pytest.raises(InputError, match="not a report"):
        write_report(results, output)
    assert output.read_text() == "<p>My own page"
