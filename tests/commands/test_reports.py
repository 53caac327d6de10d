"""The HTML page and the LaTeX table, and which columns each format holds."""

import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import recsure
from recsure.reporting import formats, plots, row_names

ODD = ["<script>alert(1)</script>", r"\input{x}", "=1+1", "|", "[a] & 5% --b~^^M", "</svg><img src=x>", "{{ 1 }}"]


class Page(HTMLParser):
    """A page as a tree of elements, which must all be closed."""

    def __init__(self, text):
        super().__init__()
        self._tree = TreeBuilder()
        self.feed(text)
        self.root = self._tree.close()

    def handle_starttag(self, tag, attributes):
        self._tree.start(tag, dict(attributes))
        if tag in ("meta", "wbr"):
            self._tree.end(tag)

    def handle_endtag(self, tag):
        assert self._tree.end(tag).tag == tag

    def handle_data(self, text):
        self._tree.data(text)

    def texts(self, path):
        return ["".join(each.itertext()).strip() for each in self.root.iterfind(f".//{path}")]

    def rows(self, number=0):
        table = list(self.root.iter("table"))[number]
        return [["".join(cell.itertext()).strip() for cell in row] for row in table.iter("tr")]


@pytest.fixture
def written(tmp_path):
    def written(table, ending, **options):
        recsure.report(table, tmp_path / f"x.{ending}", **options)
        return (tmp_path / f"x.{ending}").read_text()

    return written


def comparison(names=("pop", "wary", "skyline")):
    table = pd.DataFrame(
        {
            "recommender": names,
            "at": 10,
            "ndcg": [0.2, 0.3, 1],
            "ndcg_low": [0.19, 0.28, np.nan],
            "ndcg_high": [0.21, 0.32, np.nan],
            "ndcg_p": [np.nan, 0.001, np.nan],
            "recall": [0.5, 0.4, 1],
            "recall_p": [np.nan, 0.3, np.nan],
            "anti_relevant": [0.02, 0.01, 0],
            "against": names[0],
            "note": [None, None, "reads the test ratings"],
        }
    )
    segment = {"by": "genre", "segment": names[1], "users": 12, "small": True}
    table.attrs = {
        "kind": "comparison",
        "show": ["recommender", "ndcg", "recall"],
        "verdict": [f"{names[1]} finds the most."],
        "best": {"ndcg": [1], "recall": [0]},
        "rows": row_names(table),
        "segments": [
            {"recommender": name, **segment, "ndcg": x} for name, x in zip(names, (0.1, None, 1.0), strict=True)
        ],
        "worst": [
            {"recommender": names[0], "item": "i7", "title": title, "disliked": 3, "liked": 1, "suggested": 1200}
            for title in (names[2], None)
        ],
        "provenance": {"data": names[0], "checksum": "abc"},
    }
    return table


def test_the_page_of_a_comparison(written):
    page = Page(written(comparison(), "html"))
    assert page.texts("section[@class='verdict']/p") == ["wary finds the most."]
    assert page.rows() == [
        ["recommender", "nDCG", "recall"],
        ["pop", "0.2000.190–0.210", "0.500"],
        ["wary", "0.300*0.280–0.320", "0.400"],
        ["skyline", "1.000", "1.000"],
    ]
    assert page.texts("td/b") == ["0.500", "0.300"]
    assert page.texts("p[@class='note']") == ["skyline: reads the test ratings"]
    assert page.texts("circle/title") == page.texts("text[@class='name']") == ["wary", "pop"]
    wary, pop = ((float(dot.get("cx")), float(dot.get("cy"))) for dot in page.root.iter("circle"))
    assert wary[0] < pop[0] and wary[1] < pop[1]
    assert page.rows(1)[2] == ["wary (small)", "12", "0.100", "", "1.000"]
    assert page.rows(2)[1:] == [["skyline", "3", "1", "1,200"], ["i7", "3", "1", "1,200"]]
    assert page.texts("section[@class='provenance']//dd") == ["pop", "abc"]


def test_a_latex_table(written):
    lines = written(comparison(), "tex").splitlines()
    assert lines[lines.index(r"\begin{tabular}{lrr}") + 1 : -2] == [
        r"\toprule",
        r"recommender & nDCG & recall \\",
        r"\midrule",
        r"pop & 0.200 & \textbf{0.500} \\",
        r"wary & \textbf{0.300}\rlap{$^{*}$} & 0.400 \\",
        r"skyline & 1.000 & 1.000 \\",
        r"\bottomrule",
    ]
    assert "difference from pop" in lines[3]


@pytest.mark.parametrize(
    "changed, bold",
    [
        (lambda table: table.sort_values("ndcg", ascending=False), ["0.300", "0.500"]),
        (lambda table: table.sort_values("recall", ascending=False, ignore_index=True), ["0.500", "0.300"]),
        (lambda table: table[1:].reset_index(drop=True), ["0.300"]),
        (lambda table: table.set_index("recommender"), ["0.500", "0.300"]),
        (lambda table: table.drop(columns="recommender"), []),
        (lambda table: table[:0], []),
    ],
)
def test_a_changed_copy_never_has_a_wrong_row_in_bold(changed, bold, written):
    assert Page(written(changed(comparison()), "html")).texts("td/b") == bold
    assert re.findall(r"\\textbf\{(.*?)\}", written(changed(comparison()), "tex")) == bold


def test_formats_for_people_hold_the_columns_on_show_and_the_others_all(written):
    table = comparison()
    assert written(table, "md").startswith("| recommender | ndcg | recall |\n")
    assert written(table, "txt").split()[:4] == ["recommender", "ndcg", "recall", "pop"]
    assert written(table[["recommender", "at"]], "md").startswith("| recommender | at |\n")
    assert (
        written(table, "csv").splitlines()[0].split(",") == list(json.loads(written(table, "json"))[0]) == list(table)
    )
    assert Page(written(table, "html", show="anti_relevant,ndcg")).rows()[2] == ["1.0%", "0.300*0.280–0.320"]


@pytest.mark.parametrize("missing", [*comparison().attrs, *comparison()])
def test_any_key_or_column_may_be_missing(missing, written):
    table = comparison().drop(columns=missing, errors="ignore")
    table.attrs.pop(missing, None)
    assert len(Page(written(table, "html")).rows()) == written(table, "tex").count("\\\\\n") == 4


@pytest.mark.parametrize(
    "columns, axis",
    [
        ({"expected_dislikes": [0.1, 0.2, 0.3]}, "dislikes"),
        ({"expected_dislikes": np.nan}, "disliked"),
        ({"anti_relevant": np.nan}, "hits (nDCG)"),
    ],
)
def test_the_chart_takes_the_best_figure_of_dislikes_that_there_is(columns, axis, written):
    (found,) = Page(written(comparison().assign(**columns), "html")).texts("g[@class='axis bottom']/text")
    assert axis in found


@given(st.lists(st.tuples(*[st.floats(0, 1, width=32)] * 2), min_size=1, max_size=20))
def test_every_dot_is_within_the_plot(places):
    points = [plots.Point(f"model {number}", x, y) for number, (x, y) in enumerate(places)]
    svg = Page(plots.scatter(points, plots.Axis("x", True), plots.Axis("y"))).root
    dots, (_, _, width, height) = list(svg.iter("circle")), map(int, svg.get("viewbox").split())
    assert len(dots) == len(points)
    assert all(0 <= float(dot.get("cx")) <= width and 0 <= float(dot.get("cy")) <= height for dot in dots)


@pytest.mark.parametrize("text", ODD)
def test_text_stays_text_in_every_part_of_the_page(text, written):
    names = [f"{text}\x1b{number}" for number in range(3)]
    tame, page = (Page(written(table, "html")) for table in (comparison(["a", "b", "c"]), comparison(names)))
    tags = [{each.tag for each in found.root.iter()} - {"wbr"} for found in (page, tame)]
    assert tags[0] == tags[1] and not tags[0] & {"script", "link", "img", "a", "iframe"}
    assert [row[0] for row in page.rows()[1:]] == [name.replace("\x1b", "\ufffd") for name in names]
    assert page.rows(2)[1][0] == page.texts("circle/title")[0] == f"{text}\ufffd2"
    assert not re.search(r"\x1b|https?:|url\(|@import", written(comparison(names), "html"))


def test_titles_stay_text_in_every_format(written, tmp_path):
    table = pd.DataFrame({"title": ODD, "n": 1})
    assert [row[0] for row in Page(written(table, "html")).rows()[1:]] == ODD
    assert [row[0] for row in Page(MarkdownIt().enable("table").render(written(table, "md"))).rows()[1:]] == ODD
    assert [row["title"] for row in json.loads(written(table, "json"))] == ODD
    assert [line.removesuffix("1").rstrip() for line in written(table, "txt").splitlines()[1:]] == ODD
    assert "\n'=1+1,1\n" in written(table, "csv")
    assert "\n\\textbackslash{}input\\{x\\} & 1 \\\\\n=1+1 & 1 \\\\\n\\textbar{} & 1" in written(table, "tex")
    for name in ("x.xlsx", "x.parquet"):
        recsure.report(table, tmp_path / name)
    assert list(pd.read_parquet(tmp_path / "x.parquet").title) == ODD
    cells = openpyxl.load_workbook(tmp_path / "x.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ODD]


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and Poppler")
def test_latex_sets_the_tables_and_prints_titles_as_they_are(written, tmp_path):
    long = pd.DataFrame({"title": ODD * 10, "gamma": -1.5, "protocol": "≥ 4, ≤ 2"})
    body = written(comparison(ODD[:3]), "tex") + written(long, "tex")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,longtable}}\begin{{document}}{body}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
    printed = subprocess.check_output(["pdftotext", tmp_path / "paper.pdf", "-"], text=True)
    assert all(printed.count(text) >= 10 for text in ODD[:4])


def test_a_plain_table_keeps_its_rows_and_its_figures(written):
    table = pd.DataFrame({"n": range(250), "ratings": 0.25, "mean": "high", "mean_ndcg": 0.5, "any": [[1]] * 250})
    page = Page(written([table[:70], table[70:]], "html"))
    assert page.rows()[:2] == [["n", "ratings", "mean", "mean ndcg", "any"], ["0", "0.250", "high", "0.500", "[1]"]]
    assert [row[0] for row in page.rows()[1:] + page.rows(1)[1:]] == list(map(str, range(250)))


@pytest.mark.parametrize("ending", ["html", "tex"])
def test_too_long_a_table_is_refused(ending, written, tmp_path):
    with pytest.raises(recsure.InputError, match="at most 100,000 rows"):
        written(pd.DataFrame({"n": range(formats.ROWS_IN_A_DOCUMENT + 1)}), ending)
    assert not list(tmp_path.iterdir())


def test_a_command_says_how_it_was_typed(cli):
    page = Page(cli("neighbours sample:paper --user u1 --format html --show", "neighbour, overlap").out)
    assert page.texts("code") == ["recsure neighbours sample:paper --user u1 --format html --show 'neighbour, overlap'"]


@pytest.mark.parametrize(
    "result, titles",
    [
        (recsure.inspect, ["Ratings", "Ratings per user", "Ratings per item", "The long tail", "Ratings over time"]),
        (lambda films: recsure.inspect(films, "tail"), ["The long tail"]),
        (lambda films: recsure.study(films, "paper", sample_users=50), ["The error of the most reliable predictions"]),
        (lambda films: recsure.audit(films, pd.DataFrame({"user": ["1"], "item": ["999999"], "rank": [1]})), []),
    ],
    ids=["facts", "a view", "study", "an audit without estimates"],
)
def test_results_bring_their_charts_as_plain_values(result, titles, films, written):
    table = result(films)
    assert json.loads(json.dumps(table.attrs, allow_nan=False)) == table.attrs
    assert Page(written(table, "html")).texts("figcaption/h3") == titles


def test_the_chart_of_an_audit_counts_every_estimate(written):
    table = pd.DataFrame({"p_dislike": [0, 0.01, 0.04, 0.06, 1, np.nan]})
    table.attrs["kind"] = "audit"
    heights = [float(bar.get("height")) for bar in Page(written(table, "html")).root.iter("rect")]
    assert np.array(heights) / heights[-1] == pytest.approx([3, 1, *[0] * 17, 1])


def test_the_checksum_follows_the_ratings_and_not_the_file(write):
    def checksum(text):
        return recsure.inspect(recsure.load(write(text))).attrs["provenance"]["checksum"]

    first = checksum("user,item,rating\na,x,1\nb,x,5\nb,y,3\n")
    assert first == checksum("item;user;rating\ny;b;3\nx;b;5\nx;a;1\n")
    assert first not in (
        checksum("user,item,rating\na,x,1\nb,x,5\nb,y,4\n"),
        checksum("user,item,rating\na,x,1\nb,x,5\nb,z,3\n"),
    )


def test_a_real_comparison_has_its_winner_in_bold_in_any_order(films, written):
    table = recsure.compare(films, ["random", "skyline", "pop"], at="5,10", sample_users=60)
    best = [f"{value:.3f}" for value in table.ndcg[table.recommender == "pop"]]
    turned = table.sort_values("ndcg", ascending=False, ignore_index=True)
    assert sorted(Page(written(turned, "html", show="recommender,ndcg")).texts("td/b")) == sorted(best)


def test_a_small_segment_says_so(written):
    table = pd.DataFrame({"segment": ["a", "b"], "small": [True, False]})
    assert Page(written(table, "html", show="segment")).rows()[1:] == [["a (small)"], ["b"]]


@pytest.mark.parametrize(
    "options, title",
    [
        ("-r own_models.ItemMean", "The chance of a dislike"),
        ("-r own_models.ItemMean --view listed", "The chance of a dislike"),
        ("-r own_models.ItemMean --view risk", "What a limit on dislikes buys"),
        ("-r pop --clicks --view calibration", "The chance of a hit"),
    ],
)
def test_every_kind_of_study_has_its_chart(options, title, cli, write, films):
    path = write(films.to_frame()[:4000].to_csv(index=False))
    result = cli(f"reliability {path} {options} --format html")
    assert title in result.out, result.err
    assert "<svg" in result.out
