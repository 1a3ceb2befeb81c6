"""The Python project that most core cases start from."""

from ..vocabulary import Project, holds, put, sub

PRICE, CART, TEXT, EXPORT = "shop/price.py", "shop/cart.py", "shop/text.py", "shop/export.py"
TEST_PRICE, TEST_CART, TEST_TEXT = "tests/test_price.py", "tests/test_cart.py", "tests/test_text.py"
PLAIN_TOTAL = "    return unit * quantity\n"
BULK_TOTAL = "    if quantity >= 10:\n        return unit * quantity * 9 // 10\n" + PLAIN_TOTAL
BULK_ASSERTS = "    assert total(100, 10) == 900\n    assert total(250, 20) == 4500\n"
BULK_TEST = "\n\ndef test_bulk():\n" + BULK_ASSERTS

SHOP = Project("python", {}, "python -m pytest -q").after(
    put(".gitignore", "__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n.coverage\n*.tmp\n"),
    put("README.md", "# shop\n"),
    put("pyproject.toml", """
        [project]
        name = "shop"
        version = "0.1.0"
        dependencies = []

        [dependency-groups]
        dev = ["pytest", "pytest-cov"]
        """),
    put("shop/__init__.py", ""),
    put(PRICE, """
        def total(unit, quantity):
            if quantity < 0:
                raise ValueError("negative quantity")
            return unit * quantity
        """),
    put(CART, """
        from shop.price import total


        def cart_total(lines):
            return sum(total(unit, quantity) for unit, quantity in lines)
        """),
    put(TEXT, """
        def money(cents):
            return f"${cents // 100}.{cents % 100:02}"
        """),
    # As in most projects, one module has no tests.
    put(EXPORT, """
        from shop.text import money


        def to_csv(rows):
            lines = ["name,price"]
            for name, cents in rows:
                lines.append(name + "," + money(cents))
            return "\\n".join(lines)
        """),
    put(TEST_PRICE, """
        import pytest

        from shop.price import total


        def test_single():
            assert total(100, 1) == 100


        def test_negative():
            with pytest.raises(ValueError):
                total(100, -1)
        """),
    put(TEST_CART, """
        from shop.cart import cart_total


        def test_empty():
            assert cart_total([]) == 0


        def test_lines():
            assert cart_total([(100, 2), (50, 1)]) == 250
        """),
    put(TEST_TEXT, """
        from shop.text import money


        def test_money():
            assert money(1205) == "$12.05"
        """),
)  # fmt: skip

FIX = sub(PRICE, PLAIN_TOTAL, BULK_TOTAL)
ASK_BULK = "Orders of ten or more items get 10% off, rounded down to a cent. `total` does not give that yet."
HAS_BULK = holds(
    "from shop.price import total; from shop.export import to_csv; from shop.cart import cart_total",
    "[str(total(100, n)) for n in (2, 9, 10, 13)] == ['200', '900', '900', '1170']",
)
