"""Every difference between DuckDB's SQL and another engine's."""

import sqlglot
from sqlglot import exp

# sqlglot writes these under its own names where a dialect has no such function, and does not say so.
_BY_ANOTHER = (exp.ArgMin, exp.ArgMax)
_LACKING = {"postgres": _BY_ANOTHER, "mysql": _BY_ANOTHER, "tsql": (*_BY_ANOTHER, exp.LogicalOr, exp.LogicalAnd)}


def translate(sql: str, dialect: str, *, pretty: bool = False) -> str:
    """A statement of DuckDB's in `dialect`, or sqlglot's `UnsupportedError` where the meaning would change.

    >>> translate("SELECT CAST(x AS BIGINT) AS n, 0.5 AS half FROM t", "spark")
    'SELECT CAST(x AS BIGINT) AS n, CAST(0.5 AS DOUBLE) AS half FROM t'
    """
    tree = sqlglot.parse_one(sql, read="duckdb")
    if lacking := tree.find(*_LACKING.get(dialect, ())):
        raise sqlglot.UnsupportedError(f"it has nothing like {lacking.sql('duckdb').partition('(')[0].lower()}")
    if adapt := {"spark": _for_spark, "snowflake": _for_snowflake}.get(dialect):
        for node in reversed(list(tree.walk())):
            if (replacement := adapt(node)) is not None:
                node.replace(replacement)
    return tree.sql(dialect=dialect, pretty=pretty, unsupported_level=sqlglot.ErrorLevel.RAISE)


def _for_spark(node: exp.Expr) -> exp.Expr | None:
    """What Spark needs in place of `node`, where sqlglot alone would not keep its meaning."""
    if isinstance(node, exp.Literal) and node.is_number and not node.is_int:
        # Spark divides decimals as decimals, rounding to six places.
        return exp.cast(node.copy(), "DOUBLE")
    if isinstance(node, exp.Anonymous) and node.name.lower() == "error":
        return exp.Anonymous(this="raise_error", expressions=[argument.copy() for argument in node.expressions])
    return None


def _for_snowflake(node: exp.Expr) -> exp.Expr | None:
    """Snowflake's REGEXP_LIKE must match the whole text, where DuckDB's pattern may match any part."""
    if isinstance(node, exp.RegexpLike):
        return exp.paren(exp.Anonymous(this="REGEXP_COUNT", expressions=[node.this, node.expression]) > 0)
    return None
