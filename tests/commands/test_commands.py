import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import recsure
from naive import random_frame
from recsure.reporting import files, formats

pytestmark = pytest.mark.usefixtures("quick_judge")

RECSURE = [sys.executable, "-m", "recsure_tui"]
ODD = "user,item,rating\n" + "".join(
    f"{u},{i},{r}\n"
    for u, rs in (("-12", "125"), ("+4479", "13"))
    for i, r in zip(("a", "b", "=2+2"), rs, strict=False)
)


@pytest.mark.parametrize(
    "line, call",
    [
        ("neighbours sample:paper --user u1 -k 3", lambda model: model.neighbours("u1")),
        ("recommend sample:paper --user u1 -k 3 -n 2", lambda model: model.recommend("u1", 2)),
        ("recommend sample:paper --all -k 3", lambda model: model.recommend_all()),
        ("explain sample:paper --user u1 --item i9 -k 3", lambda model: model.explain("u1", "i9")),
        ("predict sample:paper --pairs sample:paper -k 3", lambda model: model.predict("sample:paper")),
        (
            "compare sample:paper -r knn -r pop -k 3 --at 2,3 --seed 4",
            lambda model: recsure.compare(model.ratings, ["knn", "pop"], k=3, at=(2, 3), seed=4),
        ),
        (
            "reliability sample:paper --measure paper,naive -k 3",
            lambda model: recsure.study(model.ratings, ["paper", "naive"], k=3),
        ),
        ("tune sample:paper -r ub --grid k=1,3", lambda model: recsure.tune(model.ratings, "ub", {"k": [1, 3]})),
    ],
)
def test_every_format_has_the_numbers_of_the_api(line, call, cli, paper):
    expected = call(recsure.UserKNN(k=3).fit(paper))
    numbers = expected.select_dtypes("number")
    as_csv = pd.DataFrame(cli(line, "--format", "csv").rows).map(lambda cell: cell or None)
    as_json = pd.DataFrame(json.loads(cli(line, "--format", "json").out, parse_constant=pytest.fail))
    for found in (as_csv, as_json):
        assert list(found) == list(expected)
        assert_frame_equal(found[list(numbers)].astype(float), numbers.astype(float), check_exact=True)
    for format in ("table", "markdown"):
        assert f"{numbers.select_dtypes(float).iloc[0, 0]:.3f}" in cli(line, "--format", format).out


def test_inspect(cli):
    facts = {row["fact"]: row["value"] for row in json.loads(cli("inspect sample:paper --format json").out)}
    assert [facts[name] for name in ("ratings", "users", "items", "min", "max", "duplicates")] == [111, 9, 15, 1, 5, 0]
    assert "Findings" in cli("inspect sample:films").out
    assert cli("sample:paper").out == cli("inspect sample:paper").out  # there is no terminal here


@pytest.mark.parametrize(
    "line, message",
    [
        ("inspect nowhere.csv", "nowhere.csv: no such file"),
        ("nowhere.csv", "no such file"),
        ("inspect sample:books", "sample:films"),
        ("recomend sample:paper", "Did you mean recommend"),
        ("inspect sample:paper --colour", "--colour"),
        ("inspect sample:paper --scale 5:1", "MIN:MAX"),
        ("inspect sample:paper --encoding klingon", "encoding"),
        ("inspect sample:paper --columns user,film,rating", "no column 'film'"),
        ("inspect sample:paper -o nowhere/out.csv", "folder does not exist"),
        ("neighbours sample:paper", "--user"),
        ("neighbours sample:paper --user u0", "no user 'u0'"),
        ("neighbours sample:paper --user u1 -k 0", "at least 1, not '0'"),
        ("neighbours sample:paper --user u1 --shrink nan", "shrink"),
        ("neighbours sample:paper --user u1 --similarity euclid", "'pearson', 'constrained'"),
        ("predict sample:paper --pairs sample:paper -r pop", "pop ranks items, but predicts no ratings"),
        ("recommend sample:paper --all --max-dislike 0.1", "--max-dislike cannot be applied"),
        ("reliability sample:paper -r pop", "--view risk"),
        ("compare sample:paper --segment hats", "activity, popularity or an attribute"),
        ("compare sample:paper --require luck", "ndcg"),
        ("compare sample:paper --require ndcg:-1", "ndcg:2%"),
        ("compare sample:paper -r pop --require ndcg", "two for --require"),
        ("compare sample:paper --split leave-one-out --folds 3", "takes no --folds"),
        ("recommend sample:paper", "--all"),
        ("recommend sample:paper --all -n 0", "-n"),
        ("recommend sample:paper --all -r skyline", "unknown recommender"),
        ("compare sample:paper --holdout 1", "below 1"),
        ("compare sample:paper --holdout 0.001", "nothing to test on"),
        ("compare sample:paper --folds 5 --holdout 0.2", "give one"),
        ("compare sample:paper --split time", "no times"),
        ("compare sample:paper --at 0", "5,10"),
        ("compare sample:paper --relevant 2", "must be below"),
        ("compare sample:paper --run mine", "NAME=FILE"),
        ("tune sample:paper -r pop", "no grid"),
        ("tune sample:paper -r ub --by luck", "ndcg"),
        ("reliability sample:paper --measure luck", "paper, naive"),
    ],
)
def test_mistakes_get_one_message_and_status_2(line, message, cli):
    result = cli(line)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_a_failed_recommender_keeps_the_rows_and_sets_the_status(cli):
    for model, status, rows in (("Broken", 1, 3), ("Impatient", 130, 1)):
        result = cli(f"compare sample:paper -r pop -r own_models.{model} -r random --format json --no-cache")
        assert (result.status, len(json.loads(result.out))) == (status, rows)


def test_split_then_a_run_equals_the_built_in_comparison(cli, tmp_path):
    assert cli("split sample:films --seed 3 --into", tmp_path).status == 0
    train, test, run = (tmp_path / name for name in ("train.csv", "test.csv", "run.csv"))
    cli("recommend --all -r ub -o", run, train)
    (outside,) = cli(f"compare --format csv --run ub={run} --test", test, train).rows
    (inside,) = cli("compare sample:films --seed 3 -r ub --format csv").rows
    assert {**outside, "protocol": ""} == {**inside, "protocol": ""}
    assert "exists already" in cli("split sample:films --into", tmp_path).err
    audit = cli(f"audit --format csv -n 1 --run ub={run}", train)
    assert len(audit.rows) == 700
    assert "estimates" in audit.err


def test_a_guest_profile(cli, write, paper):
    found = cli("recommend sample:paper --format csv --profile", write("item,rating\ni1,1\ni2,2\ni4,5\n")).rows
    assert [row["item"] for row in found] == list(
        recsure.UserKNN().fit(paper).recommend({"i1": 1, "i2": 2, "i4": 5})["item"]
    )
    assert "line 2: there is no item 'i99'" in cli("recommend sample:paper --profile", write("i1,1\ni99,2\n")).err


def test_users_text_stays_text(cli, write):
    titles = write('item,title\n=2+2,"=1+1\x1b]0;x\x07|<b>"\n', "titles.csv")
    line = f"recommend {write(ODD)} --items {titles} --user +4479"
    (row,) = cli(line, "--format", "csv").rows
    assert (row["user"], row["item"], row["title"][:5]) == ("+4479", "'=2+2", "'=1+1")
    cli(line, "-o", saved := Path(titles).with_name("saved.csv"))
    assert "'=1+1\x1b]0;x\x07|<b>" in saved.read_text()
    assert json.loads(cli(line, "--format", "json").out)[0]["title"] == "=1+1\x1b]0;x\x07|<b>"
    assert r"\|\<b\>" in cli(line, "--format", "markdown").out
    for result in (
        *(cli(line, "--format", format) for format in formats.TEXT_FORMATS),
        cli(f"inspect {write(ODD + 'a,b,' + chr(27))}"),
    ):
        assert not {"\x1b", "\x07"} & set(result.out + result.err)


def test_wide_characters_align():
    lines = list(formats.aligned([pd.DataFrame({"title": ["千と千尋", "Up"], "n": [1, 2]})]))
    assert lines == ["title     n\n", "千と千尋  1\n", "Up        2\n"]


def test_an_input_is_never_overwritten(cli, write, tmp_path):
    ratings, titles, pairs = write(ODD, "ratings.csv"), write("a,Alien\n", "movies.csv"), write("-12,a\n", "pairs.csv")
    (tmp_path / "link.csv").symlink_to(ratings)
    for target in (ratings, titles, pairs, tmp_path / "link.csv"):
        before = Path(target).read_bytes()
        assert "never overwritten" in cli(f"predict {tmp_path} --pairs {pairs} -o {target}").err
        assert Path(target).read_bytes() == before


def test_a_failed_write_leaves_the_old_file(write, tmp_path):
    path = Path(write("old"))
    with pytest.raises(KeyboardInterrupt), files.replacing(path) as out:
        out.write("new")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_standard_input_and_a_closed_pipe():
    done = subprocess.run([*RECSURE, "neighbours", "-", "--user=-12"], input=ODD, text=True, capture_output=True)
    assert (done.returncode, done.stdout.split()[3]) == (0, "+4479")
    arguments = [*RECSURE, "recommend", "sample:films", "--all", "-n", "100"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"user")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_app_starts_without_the_heavy_libraries():
    code = "import sys, recsure_tui.cli.main, recsure_tui.app; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_shell_completion():
    words = {"_RECSURE_COMPLETE": "bash_complete", "COMP_WORDS": "recsure compare x --similarity c", "COMP_CWORD": "4"}
    assert subprocess.check_output(RECSURE, env=words, text=True).split() == ["plain,constrained", "plain,cosine"]


def test_a_file_on_standard_input_is_an_input_too(write):
    with Path(path := write(ODD)).open() as ratings:
        done = subprocess.run([*RECSURE, "inspect", "-", "-o", path], stdin=ratings, capture_output=True)
    assert (done.returncode, Path(path).read_text()) == (2, ODD)


def test_a_split_of_events_reads_back_with_the_same_classes(cli, write, tmp_path):
    frame = random_frame()
    log = write(
        frame.assign(rating=frame.rating.map({5: "buy"}).fillna("view")).to_csv(index=False).replace("rating", "event")
    )
    assert "--likes like" in cli(f"split {log} --likes buy --into {tmp_path}/parts").err
    (outside,) = cli(
        f"compare {tmp_path}/parts/train.csv --test {tmp_path}/parts/test.csv --likes like -r pop --format csv"
    ).rows
    (inside,) = cli(f"compare {log} --likes buy -r pop --format csv").rows
    assert {**outside, "protocol": ""} == {**inside, "protocol": ""}
