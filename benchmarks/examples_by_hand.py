"""The three example jobs, as an engineer would write them, with the same checks."""

from functools import reduce

from delta import DeltaTable
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F


def read_texts(spark: SparkSession, path: str, **options: str) -> DataFrame:
    return spark.read.options(header=True, multiLine=True, escape='"', **options).csv(path)


def require(holds: bool, message: str) -> None:
    if not holds:
        raise ValueError(message)


def require_unique(df: DataFrame, *keys: str) -> None:
    require(df.groupBy(*keys).count().where("count > 1").isEmpty(), f"{keys} repeats")


def suppliers(spark: SparkSession, folder: str, out: str) -> None:
    df = read_texts(spark, f"{folder}/*.csv")
    df = df.toDF(*(name.lower().replace(" ", "_") for name in df.columns))
    df = df.withColumn("file", F.input_file_name())
    df = df.withColumn("row", F.monotonically_increasing_id())
    df = df.withColumn("supplier", F.trim("supplier"))
    df = df.withColumn("sku", F.upper(F.regexp_replace("sku", r"\s+", "")))
    df = df.withColumn("description", F.trim("description"))
    df = df.withColumn("stock", F.when(~F.lower("in_stock").isin("n/a", "-"), F.col("in_stock")))
    df = df.withColumn("in_stock", F.expr("try_cast(stock AS int)"))
    df = df.withColumn("unit_price", F.expr("try_cast(unit_price AS decimal(10,2))"))
    df = df.withColumn("valid_from", F.expr("date(try_to_timestamp(valid_from, 'dd/MM/yyyy'))"))
    error = """CASE
        WHEN coalesce(supplier, '') = '' OR coalesce(sku, '') = '' THEN 'no key'
        WHEN unit_price IS NULL OR unit_price < 0.01 THEN 'bad price'
        WHEN stock IS NOT NULL AND (in_stock IS NULL OR in_stock < 0) THEN 'bad stock'
        WHEN valid_from IS NULL THEN 'bad date' END"""
    checked = df.withColumn("error", F.expr(error)).drop("stock").cache()
    rows, bad = checked.agg(F.count("*"), F.count("error")).collect()[0]
    require(bad <= 0.01 * rows, "too many bad rows")

    latest = Window.partitionBy("supplier", "sku").orderBy(F.desc("valid_from"), F.desc("row"))
    ranked = checked.where("error IS NULL").withColumn("rank", F.row_number().over(latest))
    ranked = ranked.drop("error", "row").cache()
    prices = ranked.where("rank = 1").drop("rank")
    if DeltaTable.isDeltaTable(spark, f"{out}/prices"):
        stored = DeltaTable.forPath(spark, f"{out}/prices").alias("old")
        merge = stored.merge(
            prices.alias("new"), "old.supplier = new.supplier AND old.sku = new.sku"
        )
        merge.whenMatchedUpdateAll().whenNotMatchedInsertAll().execute()
    else:
        prices.write.format("delta").save(f"{out}/prices")
    ranked.where("rank > 1").drop("rank").write.csv(f"{out}/duplicates", "overwrite", header=True)
    checked.where("error IS NOT NULL").write.csv(f"{out}/rejected", "overwrite", header=True)
    ranked.unpersist()
    checked.unpersist()


def clicks(spark: SparkSession, folder: str, day: str, hour: str, out: str) -> None:
    df = spark.read.json(f"{folder}/events/day={day}", "time timestamp, visit string, url string")
    df = df.where(F.col("hour") <= int(hour))
    df = df.withColumn("url_domain", F.try_parse_url("url", F.lit("HOST")))
    is_sound = "time IS NOT NULL AND coalesce(visit, '') != '' AND url_domain IS NOT NULL"
    checked = df.withColumn("is_sound", F.expr(is_sound)).cache()
    this_hour = F.col("hour") == int(hour)

    df = checked.where("is_sound").drop("is_sound")
    df = df.withColumn("url_path", F.parse_url("url", F.lit("PATH")))
    for key in ("utm_campaign", "sku"):
        df = df.withColumn(key, F.url_decode(F.parse_url("url", F.lit("QUERY"), F.lit(key))))
    visit = Window.partitionBy("visit").orderBy("time").rowsBetween(Window.unboundedPreceding, 0)
    df = df.withColumn("utm_campaign", F.last("utm_campaign", ignorenulls=True).over(visit))
    df = df.fillna({"utm_campaign": "(direct)"}).where(this_hour)
    df = df.withColumn("day", F.to_date(F.lit(day)))
    products = read_texts(spark, f"{folder}/products.csv")
    require_unique(products, "sku")
    detail = df.join(F.broadcast(products), "sku", "left").cache()
    summary = detail.groupBy("day", "hour", "utm_campaign").agg(
        F.count("*").alias("clicks"),
        F.count_distinct("visit").alias("visits"),
        F.count("product").alias("product_views"),
    )
    for name, rows in [("detail", detail), ("summary", summary)]:
        writer = rows.write.option("partitionOverwriteMode", "dynamic")
        writer.parquet(f"{out}/{name}", "overwrite", ["day", "hour"])
    checked.where(~F.col("is_sound") & this_hour).write.json(
        f"{out}/rejected/{day}/{hour}", "overwrite"
    )
    detail.unpersist()
    checked.unpersist()


def finance(spark: SparkSession, folder: str, out: str) -> None:
    de = read_texts(spark, f"{folder}/ledger-de*.csv", sep=";", encoding="ISO-8859-1")
    de = de.withColumn("booked", F.to_date("booked", "dd.MM.yyyy"))
    de = de.withColumn("amount", F.translate("amount", ",.", ".")).withColumn("ledger", F.lit("de"))
    us = read_texts(spark, f"{folder}/ledger-us*.csv")
    us = us.withColumn("booked", F.to_date("booked", "M/d/yyyy")).withColumn("ledger", F.lit("us"))
    df = de.unionByName(us).withColumn("amount", F.col("amount").cast("decimal(14,2)"))
    df = df.withColumn("month", F.date_format("booked", "yyyy-MM"))
    rates = read_texts(spark, f"{folder}/rates.csv")
    rates = rates.withColumn("rate", F.col("rate").cast("decimal(12,6)"))
    require_unique(rates, "currency", "month")
    df = df.join(F.broadcast(rates), ["currency", "month"], "left")
    actual = df.groupBy("ledger", "currency", "month", "department", "account").agg(
        F.sum("amount").alias("amount"),
        F.expr("sum(round(amount * rate, 2)) AS eur"),
        F.expr("count_if(amount IS NULL OR account IS NULL OR rate IS NULL) AS incomplete"),
    )
    require(actual.cache().where("incomplete > 0").isEmpty(), "incomplete entries")
    read = actual.groupBy("ledger", "currency").agg(F.sum("amount").alias("read"))
    compared = read.join(read_texts(spark, f"{folder}/control.csv"), ["ledger", "currency"], "full")
    require(compared.where("NOT read <=> cast(total AS decimal(18,2))").isEmpty(), "totals differ")

    budget = read_texts(spark, f"{folder}/budget.csv")
    budget = budget.unpivot(["department", "account"], None, "month", "eur").dropna()
    budget = budget.withColumn("eur", F.col("eur").cast("decimal(14,2)"))
    sides = (
        side.select("month", "department", "account", "eur", F.lit(name).alias("scenario"))
        for name, side in [("actual", actual), ("budget", budget)]
    )
    both = reduce(DataFrame.union, sides)
    wide = both.groupBy("month", "department", "scenario").pivot("account").sum("eur").cache()
    cells = wide.unpivot(wide.columns[:3], None, "account", "eur")
    require(cells.agg(F.sum("eur")).first() == both.agg(F.sum("eur")).first(), "unbalanced")
    export = wide.orderBy("department", "month", "scenario").coalesce(1)
    export.write.csv(f"{out}/export.csv", "overwrite", header=True)
    wide.unpersist()
    actual.unpersist()
