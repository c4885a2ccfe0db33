"""The shop database: a small outdoor shop's January, with one table in each read mode."""

from datetime import date, datetime, timedelta
from random import Random

from recipes.steps import COPY_ON_WRITE, DELETION_VECTORS, WRITE_ONLY, Row, Table, delete
from recipes.values import decimal

FIRST_NAMES = "Ada Bruno Chen Dara Emil Freya Goran Hana Inès Jonas Kofi Lena Mateo Noor Olga Priya Rui Søren".split()
LAST_NAMES = "Abara Berg Costa Dubois Eriksen Fischer García Haddad Ito Jensen Kowalski Li Moreau Novak O'Neill".split()
CITIES = [
    *[("DE", "Berlin"), ("DE", "München"), ("FR", "Lyon"), ("FR", "Paris"), ("GB", "Leeds"), ("GB", "London")],
    *[("JP", "Sapporo"), ("NO", "Bergen"), ("NO", "Tromsø"), ("US", "Denver"), ("US", "Portland"), ("US", "Seattle")],
]
GOODS = {
    "camping": [("Tent", 24000), ("Sleeping Bag", 13000), ("Stove", 5500), ("Lantern", 2800)],
    "climbing": [("Rope", 16000), ("Harness", 6500), ("Helmet", 7000)],
    "clothing": [("Jacket", 18000), ("Fleece", 7500), ("Socks", 1400), ("Gloves", 3200)],
    "footwear": [("Boots", 15500), ("Sandals", 6000)],
    "navigation": [("Compass", 2900), ("Map Case", 1200)],
}
CUSTOMERS, ORDERS, EVENTS_A_DAY = 300, 1200, 250
OPENING = datetime(2025, 1, 1)


def build() -> None:
    random = Random(1)
    customers(random)
    orders(random, products(random))
    events(random)


def customers(random: Random) -> None:
    def customer(number: int) -> Row:
        name = f"{random.choice(FIRST_NAMES)} {random.choice(LAST_NAMES)}"
        email = None if random.random() < 0.15 else f"customer{number}@example.{random.choice(['com', 'org'])}"
        tier = random.choice(["gold", "silver", "silver", "basic", "basic", "basic", None])
        joined = date(2022, 1, 1) + timedelta(days=random.randrange(1095))
        return [number, name, email, *random.choice(CITIES), tier, str(joined)]

    columns = {"customer_id": "INT", "name": "STRING", "email": "STRING", "country": "STRING", "city": "STRING"}
    columns |= {"tier": "STRING", "joined": "DATE"}
    table = Table("shop.customers", columns, ["customer_id"], options={"bucket": 2, **COPY_ON_WRITE})
    rows = [customer(number) for number in range(1, CUSTOMERS + 1)]
    table.write(rows)
    table.write([*row[:5], "gold", row[6]] for row in rows[::25])


def products(random: Random) -> dict[int, int]:
    """Returns each product's price in cents."""
    rows: list[Row] = []
    prices = {}
    for category, goods in GOODS.items():
        for name, cents in goods:
            for line in ("Fell", "Ridge", "Summit", "Valley"):
                number = len(rows) + 1
                prices[number] = int(cents * random.uniform(0.7, 1.5)) // 100 * 100 + 95
                weight = None if number % 11 == 0 else random.randrange(1, 48) / 16
                rows.append([number, f"{line} {name}", category, decimal(prices[number], 2), weight, number % 13 != 0])
    columns = {"product_id": "INT", "name": "STRING", "category": "STRING", "price": "DECIMAL(8, 2)"}
    columns |= {"weight_kg": "DOUBLE", "in_stock": "BOOLEAN"}
    Table("shop.products", columns, ["product_id"], options={"bucket": 1}).write(rows).compact()
    return prices


def orders(random: Random, prices: dict[int, int]) -> None:
    heads: list[Row] = []
    lines: list[Row] = []
    for number in range(1, ORDERS + 1):
        total = 0
        for line in range(1, random.choice([1, 1, 2, 2, 3, 4]) + 1):
            product = random.randrange(1, len(prices) - 1)  # The last two never sell.
            quantity, discount = random.choice([1, 1, 1, 2, 2, 3, 5]), random.choice([0, 0, 0, 5, 10, 25])
            lines.append([number, line, product, quantity, decimal(prices[product], 2), decimal(discount, 2)])
            total += prices[product] * quantity * (100 - discount) // 100
        guest = random.random() < 0.03
        customer = None if guest else 1 + int((CUSTOMERS - 20) * random.random() ** 1.5)
        placed = OPENING + timedelta(seconds=(number - 1) * 2232 + random.randrange(2232))
        heads.append([number, customer, "placed", str(placed), None, decimal(total, 2)])
    erased = set(random.sample(range(1, 1000), 30))
    order_history(random, heads, erased)
    item_history(random, lines, erased)


def order_history(random: Random, heads: list[Row], erased: set[int]) -> None:
    def with_status(row: Row, status: str) -> Row:
        shipped = date.fromisoformat(row[3][:10]) + timedelta(days=1 + row[0] % 4)
        return [*row[:2], status, row[3], str(shipped) if status in ("shipped", "returned") else None, row[5]]

    columns = {"order_id": "BIGINT", "customer_id": "INT", "status": "STRING", "ordered_at": "TIMESTAMP(0)"}
    columns |= {"shipped_on": "DATE", "total": "DECIMAL(10, 2)"}
    table = Table("shop.orders", columns, ["order_id"], options={"bucket": 4})
    table.write(with_status(row, "shipped" if row[0] <= 700 else "paid") for row in heads[:1000]).compact()
    shipped = [with_status(row, "shipped") for row in heads[700:950] if random.random() < 0.9]
    table.write([*shipped, *heads[1000:]], WRITE_ONLY)
    later = [with_status(row, "returned") for row in random.sample(heads[:900], 45)]
    later += [with_status(row, random.choice(["paid", "paid", "cancelled"])) for row in heads[1000:1130]]
    table.write([*later, *(delete(row) for row in heads if row[0] in erased)], WRITE_ONLY)


def item_history(random: Random, lines: list[Row], erased: set[int]) -> None:
    columns = {"order_id": "BIGINT", "line": "INT", "product_id": "INT", "quantity": "INT"}
    columns |= {"unit_price": "DECIMAL(8, 2)", "discount": "DECIMAL(3, 2)"}
    options = {"bucket": 4, "bucket-key": "order_id", **DELETION_VECTORS}
    table = Table("shop.order_items", columns, ["order_id", "line"], options=options)
    early = [row for row in lines if row[0] <= 1000]
    amended = set(random.sample(range(len(early)), 100))
    table.write([*row[:3], row[3] + (i in amended), *row[4:]] for i, row in enumerate(early))
    changes = [early[i] for i in sorted(amended)] + lines[len(early) :]
    table.write([*changes, *(delete(row) for row in early if row[0] in erased)])


def events(random: Random) -> None:
    def event(day: int, i: int) -> Row:
        at = datetime(2025, 1, day) + timedelta(milliseconds=i * 345_600 + random.randrange(345_600))
        kind = random.choice(["view"] * 6 + ["search", "search", "cart", "checkout"])
        customer = None if random.random() < 0.3 else random.randint(1, CUSTOMERS)
        product = random.randint(1, 60) if kind in ("view", "cart") else None
        device = random.choice(["phone", "phone", "desktop", "tablet"])
        return [f"{at:%Y%m%d}", at.isoformat(" ", "milliseconds"), customer, kind, product, device]

    columns = {"dt": "STRING", "happened_at": "TIMESTAMP(3)", "customer_id": "INT", "kind": "STRING"}
    columns |= {"product_id": "INT", "device": "STRING"}
    table = Table("shop.events", columns, partition=["dt"])
    for days in (range(25, 29), range(29, 32)):
        table.write(event(day, i) for day in days for i in range(EVENTS_A_DAY))
