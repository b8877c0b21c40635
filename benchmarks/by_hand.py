"""The workflows in `workflows/`, as an engineer would write them. It also runs as a script."""

import sys

from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F


def read_csv(spark: SparkSession, path: str) -> DataFrame:
    return spark.read.csv(path, header=True, inferSchema=True, multiLine=True, escape='"')


def checked(value: Column, is_valid: Column, message: str) -> Column:
    return F.when(~is_valid, F.raise_error(message)).otherwise(value)


def split_email(df: DataFrame) -> DataFrame:
    email = F.col("email")
    local_part = checked(F.split(email, "@")[0], email.rlike(r"^[^@\s]+@[^@\s]+$"), "bad address")
    return df.withColumn("local_part", local_part).withColumn("domain_part", F.split(email, "@")[1])


def split_url(df: DataFrame) -> DataFrame:
    parts = {"scheme": "PROTOCOL", "domain": "HOST", "path": "PATH", "querystring": "QUERY"}
    for name, part in parts.items():
        df = df.withColumn(f"url_{name}", F.parse_url("url", F.lit(part)))
    return df


def split_query(df: DataFrame) -> DataFrame:
    for key in ("q", "page", "utm_source"):
        df = df.withColumn(key, F.url_decode(F.parse_url("url", F.lit("QUERY"), F.lit(key))))
    return df


def split_json(df: DataFrame) -> DataFrame:
    parses = F.col("payload").isNull() | F.json_object_keys("payload").isNotNull()
    df = df.where(F.assert_true(parses, "broken JSON").isNull())
    for path in ("event", "user.id", "price"):
        df = df.withColumn(path.replace(".", "_"), F.get_json_object("payload", f"$.{path}"))
    return df


def clean(spark: SparkSession, source: str, out: str) -> None:
    df = read_csv(spark, source)
    df = df.withColumn("customer", F.trim("customer"))
    df = df.withColumn("email", F.lower("email"))
    df = df.withColumn("region", F.upper("region"))
    df = df.withColumn("city", F.trim(F.get(F.split("place", ",", 2), 0)))
    df = df.withColumn("country", F.trim(F.get(F.split("place", ",", 2), 1)))
    df = split_email(df).drop("place").withColumn("row", F.monotonically_increasing_id())
    df = df.withColumn("key", F.row_number().over(Window.orderBy("row"))).drop("row")
    df.write.parquet(f"{out}/orders", mode="overwrite")


def web(spark: SparkSession, source: str, out: str) -> None:
    df = split_json(split_query(split_url(spark.read.parquet(source))))
    df.drop("url", "url_querystring", "payload").write.parquet(f"{out}/events", mode="overwrite")


def pivot(spark: SparkSession, source: str, out: str) -> None:
    df = spark.read.parquet(source).withColumn("tag", F.explode_outer(F.split("tags", r"\|")))
    df = df.groupBy("place", "day").pivot("tag").sum("amount")
    df.write.parquet(f"{out}/totals", mode="overwrite")


def fill(spark: SparkSession, source: str, out: str) -> None:
    df = spark.read.parquet(source)
    df = df.select("order_id", "customer", "place", "amount", "day", "region")
    so_far = Window.orderBy("day", "order_id").rowsBetween(Window.unboundedPreceding, 0)
    df = df.withColumn("region", F.last("region", ignorenulls=True).over(so_far))
    places = F.collect_set("place").over(Window.partitionBy("region"))
    df = df.withColumn("places", F.sort_array(places)).cache()
    df.orderBy("day", "order_id").write.parquet(f"{out}/detail", mode="overwrite")
    totals = df.groupBy("region").agg(
        F.sum("amount").alias("sum_amount"), F.count("*").alias("count")
    )
    totals.orderBy("region").write.parquet(f"{out}/summary", mode="overwrite")
    df.unpersist()


if __name__ == "__main__":
    session = SparkSession.builder.getOrCreate()
    clean(session, *sys.argv[1:])
    session.stop()
