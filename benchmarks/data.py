"""Seeded inputs, with nulls, skew, other scripts and percent escapes."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

FIRST_NAMES = "Ada Bo Chloé Dmitri Eun-ji Farah Göran Hana 美咲 Иван Jörg Kofi Leïla Mateo Noor Olu"
PLACES = (
    "Berlin,_de Lyon,_FR Oslo,_no São_Paulo,_BR 東京,_JP Austin,_us Kraków,_PL Αθήνα,_GR "
    "Leeds,_gb Pune,_IN Lagos,_NG Perth,_au"
)
TAGS = "gift sale new bulk eco outlet fragile express member return trial café"
SEARCHES = "boots coat scarf wool+hat rain+coat socks belt gloves caf%C3%A9 50%25+off"


@dataclass(frozen=True)
class Data:
    """Each input is made on first use, and then stays in `folder`."""

    spark: SparkSession
    folder: Path
    rows: int
    seed: int

    def orders_csv(self) -> str:
        names = ["order_id", "customer", "email", "place", "tags", "amount", "day", "region"]
        return self.saved("orders.csv", self._orders(), names)

    def orders(self) -> str:
        return self.saved("orders.parquet", self._orders())

    def events(self) -> str:
        url = (
            f"concat({self.pick('https https https http')}, '://', "
            f"{self.pick('www shop m help blog')}, '.shop', {self.skewed(300)}, '.example/', "
            f"{self.pick('catalog search cart sale')}, '/item-', {self.number(90_000)}, "
            f"'?q=', {self.pick(SEARCHES)}, '&page=', {self.skewed(40)}, "
            f"if({self.number(3)} = 0, '', concat('&utm_source=', {self.pick('mail ads feed')})), "
            f"'&session=', hex({self.number(2**40)}), if({self.number(10)} = 0, '#reviews', ''))"
        )
        payload = (
            f"to_json(named_struct('event', {self.pick('view view click buy')}, "
            f"'user', named_struct('id', {self.skewed(500_000)}, "
            f"'name', {self.pick(FIRST_NAMES)}), "
            f"'price', {self.sometimes_null(f'{self.number(99_999)} / 100')}, "
            f"'tags', array({self.pick(TAGS)}, {self.pick(TAGS)}), 'mobile', {self.number(2)} = 0))"
        )
        columns = {"url": self.sometimes_null(url), "payload": self.sometimes_null(payload)}
        return self.saved("events.parquet", {"event_id": "id", **columns})

    def _orders(self) -> dict[str, str]:
        name = f"concat({self.pick(FIRST_NAMES)}, ' ', initcap(conv({self.skewed(10**6)}, 10, 36)))"
        tags = f"array({', '.join(self.pick(TAGS) for _ in range(4))})"
        tags = f"slice({tags}, 1, int({self.number(4)}) + 1)"
        email = f"concat('user', {self.skewed(10**6)}, '@mail', {self.skewed(50)}, '.example')"
        return {
            "order_id": "id + 1",
            "customer": self.sometimes_null(f"concat({self.pick('. . . _ __')}, {name}, ' ')"),
            "email": self.sometimes_null(email),
            "place": self.sometimes_null(self.pick(PLACES)),
            "tags": self.sometimes_null(f"array_join({tags}, '|')"),
            "amount": f"cast({self.number(99_999)} / 100 AS decimal(9,2))",
            "day": f"date_add(date'2026-01-01', int({self.number(365)}))",
            "region": self.sometimes_null(f"concat('region ', {self.skewed(40)})", one_in=3),
            "sizes": f"slice(array('S', 'M', 'L'), 1, int({self.number(4)}))",
            "ship": f"named_struct('zone', {self.number(9)}, 'by', {self.pick('air sea road')})",
            "units": f"string({self.skewed(5000)})",
        }

    # SQL for values. Each `@draw` becomes a draw of its own.

    def number(self, below: int) -> str:
        return f"pmod(xxhash64({self.seed}, @draw, id), {below})"

    def skewed(self, below: int) -> str:
        return f"bigint({below} * power({self.number(10**6)} / 1e6, 3))"

    def pick(self, words: str) -> str:
        """The first words come most often. `_` is a space, and a lone `.` is nothing."""
        choices = ["" if word == "." else word.replace("_", " ") for word in words.split()]
        return f"array({', '.join(map(repr, choices))})[int({self.skewed(len(choices))})]"

    def sometimes_null(self, value: str, one_in: int = 50) -> str:
        return f"if({self.number(one_in)} = 0, NULL, {value})"

    def table(self, columns: Mapping[str, str], rows: int | None = None) -> DataFrame:
        values = []
        for position, (name, sql) in enumerate(columns.items()):
            first, *rest = sql.split("@draw")
            drawn = "".join(f"{position * 100 + nth}{part}" for nth, part in enumerate(rest))
            values.append(f"{first}{drawn} AS `{name}`")
        return self.spark.range(0, rows or self.rows, 1, 4).selectExpr(*values)

    def saved(
        self,
        name: str,
        columns: Mapping[str, str],
        only: list[str] | None = None,
        rows: int | None = None,
        **options: str,
    ) -> str:
        """A folder of Parquet files, or one file of CSV or JSON Lines."""
        path = self.folder / f"{self.rows}-rows-seed-{self.seed}" / name
        if not path.exists():
            parts = path.with_name(f"{path.name}-parts")
            df = self.table(columns, rows).select(only or "*")
            writer = df.write.mode("overwrite").format(path.suffix[1:])
            writer.options(ignoreLeadingWhiteSpace=False, ignoreTrailingWhiteSpace=False)
            writer.save(str(parts), escape='"', **options)
            if path.suffix != ".parquet":
                header = f"{options.get('sep', ',').join(df.columns)}\n"
                _join(parts, header if path.suffix == ".csv" else "").rename(path)
                shutil.rmtree(parts)
            else:
                parts.rename(path)
        return str(path)


def _join(parts: Path, header: str) -> Path:
    joined = parts / "joined"
    with joined.open("wb") as whole:
        whole.write(header.encode())
        for part in sorted(parts.glob("part-*")):
            with part.open("rb") as piece:
                shutil.copyfileobj(piece, whole)
    return joined
