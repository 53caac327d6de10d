"""Files as programs write them: each gives the same ratings, and a damaged one a plain message."""

import bz2
import csv
import gzip
import json
import lzma
import sqlite3
import uuid
from compression import zstd
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse

import recsure
from rating_files import CSV, STARS, as_bytes, expected, tarred, triples, written, zipped
from recsure.errors import AmbiguousInputError
from recsure.io import limits

HEADER, *LINES = CSV.splitlines(keepends=True)
BODY = "".join(LINES)
NESTED = {int(user): dict(zip(own.item, own.rating, strict=True)) for user, own in STARS.groupby("user")}
HALVES = STARS[:200], STARS[200:]


def database(**tables):
    with closing(sqlite3.connect(":memory:")) as connection:
        for name, frame in tables.items():
            frame.to_sql(name, connection)
        return connection.serialize()


def r_table(separator, **options):
    return STARS.set_axis(list(map(str, STARS.index + 1))).to_csv(sep=separator, index_label=False, **options)


TEXTS = {
    "comments above": "# Exported on 3 May, from the shop\n# by: me\n" + CSV,
    "comments within": HEADER + "".join(LINES[:9]) + "# page 2, of 3, at, last\n#checked\n" + "".join(LINES[9:]),
    "comments below": CSV + "# 400 rows\n",
    "comments with no space": "#Exported by hand\n#version=2\n" + BODY,
    "a row that was commented out": CSV + "# 1,999,5\n#2,999,5\n",
    "indented and slashed comments": "// Exported\n" + CSV + "  # done\n// by me\n",
    "KONECT's comments": "% bip weighted\n% 400 30 20\n" + BODY.replace(",", " "),
    "SNAP's comments": "# Nodes: 50 Edges: 400\n# user\titem\trating\n" + BODY.replace(",", "\t"),
    "a header behind a hash": "#" + CSV,
    "two exports": "".join(half.to_csv(index=False) for half in HALVES),
    "two exports with byte order marks": "".join("\ufeff" + half.to_csv(index=False) for half in HALVES),
    "two quoted exports": "".join(half.to_csv(index=False, quoting=csv.QUOTE_ALL) for half in HALVES),
    "two exports with an index": "".join(half.to_csv() for half in HALVES),
    "savetxt": written(np.savetxt, STARS),
    "savetxt with a header": written(np.savetxt, STARS, header="user item rating"),
    "savetxt with commas": written(np.savetxt, STARS, delimiter=",", header="user,item,rating"),
    "savetxt with fixed decimals": written(np.savetxt, STARS, fmt="%10.3f"),
    "write.table": r_table(" ", quoting=csv.QUOTE_NONNUMERIC),
    "write.table with tabs and no quotes": r_table("\t"),
    "write.table with commas": r_table(",", quoting=csv.QUOTE_NONNUMERIC),
    "write.table of shuffled rows": STARS[::-1].to_csv(sep=" ", index_label=False),
    "write.csv": STARS.to_csv(quoting=csv.QUOTE_NONNUMERIC),
    "spaces and tabs by line": "".join(line.replace(",", " \t"[n % 2]) for n, line in enumerate(LINES)),
    "spaces and tabs by column": "".join(line.replace(",", " ", 1).replace(",", "\t") for line in LINES),
    "runs of spaces and tabs": BODY.replace(",", " \t "),
    "a late line with spaces": BODY.replace(",", "\t").removesuffix(LINES[-1].replace(",", "\t"))
    + LINES[-1].replace(",", " "),
    "NaN and the like": CSV + "".join(f"1,90{n},{cell}\n" for n, cell in enumerate(["NaN", "nan", "NULL", "None"])),
    "a Time column of words": STARS.assign(Time="Weekend").to_csv(index=False),
    "nested JSON": json.dumps(NESTED),
    "wrapped JSON": json.dumps({"count": len(STARS), "ratings": STARS.to_dict("records")}),
    "JSON lists by user": json.dumps(
        {user: [{"item": item, "rating": rating} for item, rating in own.items()] for user, own in NESTED.items()}
    ),
    "JSON columns": json.dumps(STARS.to_dict("list")),
} | {
    f"to_json, {orient}": STARS.to_json(orient=orient)
    for orient in ("columns", "index", "split", "table", "values", "records")
}
PACKED = {
    "gz": gzip.compress(CSV.encode()),
    "bz2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zstd": zstd.compress(CSV.encode()),
    "zip": zipped({"ratings.csv": CSV}),
    "a zipped workbook": zipped({"survey.xlsx": written(STARS.to_excel, index=False)}),
    "a workbook": written(STARS.to_excel, index=False),
    "SQLite": database(stars=STARS, people=pd.DataFrame({"user": [1], "age": [30]})),
    "Parquet": STARS.to_parquet(),
} | {mode: tarred({"set/README": "Hello", "set/ratings.csv": CSV}, mode) for mode in ("w", "w:gz", "w:bz2", "w:zst")}


@pytest.mark.parametrize("form", TEXTS | PACKED)
def test_gives_the_same_ratings(form):
    assert triples(recsure.load(as_bytes((TEXTS | PACKED)[form]))) == expected()


@pytest.mark.parametrize("form", PACKED)
def test_a_file_that_was_cut_short(form):
    with pytest.raises(recsure.InputError, match=r"^standard input.*(truncated|damaged)"):
        recsure.load(PACKED[form][: len(PACKED[form]) // 3])


@pytest.mark.parametrize("form", PACKED)
def test_damage_never_ends_in_a_traceback(form):
    for place in np.random.default_rng(0).integers(8, len(PACKED[form]) - 4, 12):
        try:
            ratings = recsure.load(PACKED[form][:place] + b"\xff\x7f\xff\x7f" + PACKED[form][place + 4 :])
        except recsure.InputError as error:
            assert "standard input" in str(error)
        else:
            assert len(ratings)


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress, zstd.compress, lambda data: tarred({"a": data}, "w:gz")])
def test_the_limit_on_unpacking_holds(pack, monkeypatch):
    monkeypatch.setattr(limits, "unpacked_bytes", lambda _: 2**20)
    with pytest.raises(recsure.InputError, match="limit of 1 MiB"):
        recsure.load(pack(bytes(2**20 + 1)))


@pytest.mark.parametrize("form", ["Parquet", "SQLite"])
def test_the_limit_on_rows_holds(form, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 100)
    with pytest.raises(recsure.InputError, match="rows, and the limit is 100"):
        recsure.load(PACKED[form])


@pytest.mark.parametrize("field", ["integer", "real", "pattern"])
def test_matrix_market(field):
    matrix = scipy.sparse.coo_array((STARS.rating, (STARS.user - 1, STARS.item - 1)))
    ratings = recsure.load(written(scipy.io.mmwrite, matrix, field=field))
    assert triples(ratings) == expected(STARS.assign(rating=1) if field == "pattern" else STARS)


def test_member_picks_a_table():
    data = database(old=HALVES[0], new=HALVES[1])
    with pytest.raises(AmbiguousInputError, match="old, new") as caught:
        recsure.load(data)
    assert triples(recsure.load(data, **caught.value.choices["new"])) == expected(HALVES[1])


@pytest.mark.parametrize(
    "ending, write_part",
    [
        ("csv", lambda part: part.to_csv(index=False)),
        ("csv.gz", lambda part: gzip.compress(part.to_csv(index=False, header=False).encode())),
        ("json", lambda part: part.to_json(orient="records", lines=True)),
        ("snappy.parquet", lambda part: part.to_parquet(index=False)),
    ],
)
def test_a_folder_of_part_files(ending, write_part, write, tmp_path):
    for name in ("_SUCCESS", f".part-00000-c000.{ending}.crc"):
        write("", name)
    for number, part in enumerate([STARS[:0], *HALVES]):
        write(write_part(part), f"part-0000{number}-c000.{ending}")
    assert triples(recsure.load(tmp_path)) == expected()


@pytest.mark.parametrize("kind", ["float16", "Float32", "Int8", "Sparse[float]", "Sparse[int]", "int8[pyarrow]"])
def test_column_types(kind):
    assert triples(recsure.load(STARS.astype(kind))) == expected()


def test_uuids():
    frame = STARS.assign(user=[uuid.UUID(int=user << 120) for user in STARS.user])
    table = pa.table({**STARS, "user": pa.array([user.bytes for user in frame.user], pa.uuid())})
    for data in (frame, written(lambda file: pyarrow.parquet.write_table(table, file))):
        assert sorted(triples(recsure.load(data))) == sorted(expected(frame))
