"""The debugging requests that `/docs` offers."""

from ...core.family import Example

_DIFF = """\
--- a/app/paging.py
+++ b/app/paging.py
@@
-    start = page * page_size
+    start = (page - 1) * page_size
@@
-    return total // page_size + 1
+    return (total + page_size - 1) // page_size
--- a/app/catalogue.py
+++ b/app/catalogue.py
@@
-    items = page_of(products, page, page_size)
     if category is not None:
-        items = [product for product in items if product["category"] == category]
+        products = [product for product in products if product["category"] == category]
+    items = page_of(products, page, page_size)
"""


def examples() -> list[Example]:
    actions = {
        name: {"action_type": name, "patch": _DIFF} for name in ("run_tests", "submit_patch")
    }
    return [Example("debugging", {"task_name": "pagination-error"}, actions)]
