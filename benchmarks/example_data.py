"""Large inputs for the three example jobs. Each function gives a job's parameters."""

from pathlib import Path

from pyspark.sql import functions as F

from benchmarks.data import Data

DAY, HOUR = "2027-03-01", "10"
_DEPARTMENTS = "Sales Works Büro"
_ACCOUNTS = " ".join(f"{account:04}" for account in range(400, 8000, 400))
_MONTHS = ["2027-01", "2027-02", "2027-03"]


def suppliers(data: Data) -> dict[str, str]:
    sku = f"if({data.number(20)} = 0, {data.skewed(data.rows // 3)}, id)"
    price = f"string(cast(({data.number(9000)} + 5) / 100 AS decimal(6,2)))"
    for supplier in ("Alder", "Brückner", "Corvo"):
        columns = {
            "Supplier": f"'{supplier}'",
            "SKU": f"concat('a- ', {sku})",
            "Description": data.sometimes_null(
                f"concat({data.pick('_Hex_bolt Screw Washer Écrou Болт')}, ' M', {data.skewed(30)})"
            ),
            "Unit Price": f"if({data.number(400)} = 0, 'call', {price})",
            "In Stock": f"if({data.number(30)} = 0, 'n/a', string({data.skewed(900)}))",
            "Valid From": f"date_format(date'2027-01-01' + int({data.number(90)}), 'dd/MM/yyyy')",
        }
        file = data.saved(f"suppliers/{supplier}.csv", columns, rows=data.rows // 3)
    return {"in": str(Path(file).parent)}


def clicks(data: Data) -> dict[str, str]:
    campaign = f"if({data.number(5)} = 0, concat('&utm_campaign=spring+', {data.skewed(30)}), '')"
    page = f"concat('https://shop.example/', {data.pick('p p caf%C3%A9 чай')})"
    url = f"concat({page}, '?sku=', lpad({data.skewed(5200)}, 5, '0'), {campaign})"
    for hour, rows in [("09", data.rows // 10), (HOUR, data.rows - data.rows // 10)]:
        start = f"unix_millis(timestamp'{DAY} {hour}:00:00')"
        columns = {
            "time": f"timestamp_millis({start} + id * 3600000 div {rows})",
            "visit": data.sometimes_null(f"concat('v', {data.number(data.rows // 8)})", 1000),
            "url": f"if({data.number(1000)} = 0, 'about:blank', {url})",
        }
        data.saved(f"clicks/events/day={DAY}/hour={hour}/events.json", columns, rows=rows)
    products = {"sku": "lpad(id, 5, '0')", "product": "'Item ' || id", "category": "'c' || id % 20"}
    file = data.saved("clicks/products.csv", products, rows=5000)
    return {"in": str(Path(file).parent), "day": DAY, "hour": HOUR}


def finance(data: Data) -> dict[str, str]:
    totals = ["ledger,currency,total"]
    for ledger, dates, point, currencies in [
        ("de", "dd.MM.yyyy", ",", "EUR CHF"),
        ("us", "M/d/yyyy", ".", "USD"),
    ]:
        amount = f"cast(({data.skewed(550_000)} - 5000) / 100 AS decimal(14,2))"
        columns = {
            "entry": "id",
            "booked": f"date_format(date'2027-01-01' + int({data.number(90)}), '{dates}')",
            "department": data.pick(_DEPARTMENTS),
            "account": data.pick(_ACCOUNTS),
            "amount": f"replace(string({amount}), '.', '{point}')",
            "currency": data.pick(currencies),
            "memo": data.sometimes_null(data.pick("Invoice Refund Gebühr")),
        }
        style = {"sep": ";", "encoding": "ISO-8859-1"} if ledger == "de" else {}
        file = Path(
            data.saved(f"finance/ledger-{ledger}.csv", columns, rows=data.rows // 2, **style)
        )
        total = F.expr("sum(cast(replace(amount, ',', '.') AS decimal(14,2)))")
        sums = data.table(columns, data.rows // 2).groupBy("currency").agg(total).collect()
        totals += [f"{ledger},{currency},{value}" for currency, value in sums]
    rates = ["EUR,{},1", "CHF,{},1.0625", "USD,{},0.921345"]
    budget = [f"{d},{a},100,250,{int(a)}" for d in _DEPARTMENTS.split() for a in _ACCOUNTS.split()]
    small = {
        "control": totals,
        "rates": ["currency,month,rate", *(r.format(month) for r in rates for month in _MONTHS)],
        "budget": [f"department,account,{','.join(_MONTHS)}", *budget],
    }
    for name, lines in small.items():
        file.with_name(f"{name}.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return {"in": str(file.parent)}
