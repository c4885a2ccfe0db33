"""Nested types, and random values of them, in the JSON form that the steps take."""

import json
from random import Random
from typing import Any

from .values import SCALARS, WORDS, pick

Type = str | dict[str, Any]

KEYS = ["STRING", "INT", "BIGINT", "DATE", "DECIMAL(20, 2)", "TIMESTAMP(6)", "BOOLEAN", "SMALLINT"]


def array(element: Type) -> dict[str, Any]:
    return {"type": "ARRAY", "element": element}


def multiset(element: Type) -> dict[str, Any]:
    return {"type": "MULTISET", "element": element}


def mapping(key: Type, value: Type) -> dict[str, Any]:
    return {"type": "MAP", "key": key, "value": value}


def row(**fields: Type) -> dict[str, Any]:
    return {"type": "ROW", "fields": [{"name": name, "type": member} for name, member in fields.items()]}


def random_type(random: Random, depth: int) -> Type:
    if depth == 0:
        return random.choice([*SCALARS.values(), "INT", "INT", "STRING", "BIGINT", "INT NOT NULL"])
    inner = random_type(random, depth - 1)
    wide = row(a=random_type(random, random.randrange(depth)), b=inner, c="INT")
    return random.choice(
        [array(inner), array(inner), mapping(random.choice(KEYS), inner), wide, wide, multiset("STRING")]
    )


def random_json(random: Random, depth: int = 2) -> Any:
    """Mostly objects with a few common keys, so that shredding finds something."""
    scalar = random.choice([None, True, 7, -300, 2**40, 10**25, 1.50, 1e-9, 1e300, 'a "b"\n\x01/', "é" * 70, *WORDS])
    if depth == 0 or random.random() < 0.15:
        return scalar
    if random.random() < 0.2:
        return [random_json(random, depth - 1) for _ in range(random.randrange(3))]
    common = {"id": random.randrange(99), "name": random.choice(WORDS), "price": random.randrange(999) / 4}
    members = {
        **common,
        "tags": random.sample(WORDS, 2),
        random.choice(["id", "x", "湖"]): random_json(random, depth - 1),
    }
    return {key: value for key, value in members.items() if random.random() < 0.85}


def random_value(random: Random, of: Type, spread: int = 50, nulls: float = 0.15) -> Any:
    if isinstance(of, str):
        scalar = of.removesuffix(" NOT NULL")
        if scalar == "VARIANT":
            return None if random.random() < nulls else json.dumps(random_json(random))
        odd = 0.0 if scalar in ("FLOAT", "DOUBLE") or spread < 50 else 0.1
        return pick(random, scalar, spread, nulls * (scalar == of), odd)
    if random.random() < nulls:
        return None
    size = range(random.choice([0, 1, 1, 2, 3, 7]))
    match of["type"]:
        case "ROW":
            return [random_value(random, field["type"], spread) for field in of["fields"]]
        case "ARRAY":
            return [random_value(random, of["element"], spread) for _ in size]
    keys = [str(pick(random, of.get("key") or of["element"], spread, 0)).lower() for _ in size]
    return {key: random_value(random, of.get("value", "SMALLINT NOT NULL"), spread) for key in keys}
