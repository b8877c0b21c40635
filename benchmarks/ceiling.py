"""The first three jobs in DuckDB, which shows what one machine can do. It looks for no bad rows."""

from collections.abc import Iterator, Sequence
from functools import partial

import duckdb

from benchmarks.data import Data
from benchmarks.jobs import JOBS, warm_up_data
from benchmarks.race import Result, race


def _query_value(key: str) -> str:
    value = f"regexp_extract(url, '[?&]{key}=([^&#]*)', 1)"
    return f"url_decode(replace(nullif({value}, ''), '+', ' ')) AS {key}"


QUERIES = {
    "clean": """
        SELECT row_number() OVER () AS key, order_id, trim(customer) AS customer,
            lower(email) AS email, tags, amount, day, upper(region) AS region,
            trim(string_split(place, ',')[1]) AS city, trim(string_split(place, ',')[2]) AS country,
            string_split(lower(email), '@')[1] AS local_part,
            string_split(lower(email), '@')[2] AS domain_part
        FROM read_csv($source)""",
    "web": f"""
        SELECT event_id, string_split(url, ':')[1] AS url_scheme,
            string_split(url, '/')[3] AS url_domain,
            regexp_extract(url, '//[^/]*([^?#]*)', 1) AS url_path,
            {", ".join(map(_query_value, ("q", "page", "utm_source")))},
            found[1] AS event, found[2] AS user_id, found[3] AS price
        FROM (
            SELECT *, json_extract_string(payload, ['$.event', '$.user.id', '$.price']) AS found
            FROM read_parquet($source || '/*.parquet'))""",
    "pivot": """
        PIVOT (
            SELECT place, day, amount, unnest(string_split(coalesce(tags, 'null'), '|')) AS tag
            FROM read_parquet($source || '/*.parquet'))
        ON tag USING sum(amount) GROUP BY place, day""",
}


def _in_duckdb(name: str, data: Data) -> None:
    job = JOBS[name]
    folder = job.folders(data)[0] / job.outputs[0].path
    folder.mkdir(parents=True, exist_ok=True)
    # PIVOT takes no parameters.
    source = job.inputs(data)["source"].replace("'", "''")
    query = QUERIES[name].replace("$source", f"'{source}'")
    duckdb.sql(query).write_parquet(str(folder / "part-0.parquet"))


def ceiling(data: Data, rounds: int, only: Sequence[str]) -> Iterator[Result]:
    for name in only or QUERIES:
        JOBS[name].sides(warm_up_data(data))[1]()
        result = race(name, partial(_in_duckdb, name, data), JOBS[name].sides(data)[1], rounds)
        JOBS[name].require_same_outputs(data)
        yield result
