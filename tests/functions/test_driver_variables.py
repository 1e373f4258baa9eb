"""Changes to the notebook's variables, which never come back from a worker."""

import pytest

_VARIABLES = """
found, total, counts, model = [], 0, collections.Counter(), None
stats = types.SimpleNamespace(bad=0, rows=[])
"""


@pytest.mark.parametrize(
    ("source", "paths"),
    [
        ("def job(x): found.append(x)", ["found"]),
        ("job = lambda x: found.extend(x) or len(found)", ["found"]),
        ("def job(x):\n global total\n total += x", ["total"]),
        ("def job(x):\n global total\n total = total + x", ["total"]),
        ("def job(x): counts[x] += 1", ["counts"]),
        ("def job(x): counts[x] = counts.get(x, 0) + 1", ["counts"]),
        ("def job(x): counts.update([x])", ["counts"]),
        ("def job(x): counts.setdefault(x, []).append(x)", ["counts"]),
        ("def job(x):\n stats.bad += 1\n stats.rows.append(x)", ["stats.bad", "stats.rows"]),
        ("def note(x): found.append(x)\ndef job(x): note(x)", ["found"]),
        ("def make(seen): return lambda x: seen.append(x)\njob = make([])", ["seen"]),
        ("class J:\n n = 0\n def f(self, x): self.n += 1\njob = J().f", ["self.n"]),
        ("def job(x):\n found = []\n found.append(x)\n return found", []),
        ("def job(x): return found + [x], counts[x]", []),
        ("def job(x):\n if x not in counts: counts[x] = x\n return counts[x]", []),
        ("def job(x): return counts.setdefault(x, x)", []),
        ("def job(x):\n global model\n if model is None: model = [x]\n return model", []),
        ("def job(x): sys.path.append(x); os.environ['X'] = x", []),
        ("class J:\n def f(self): 1\n def add(self): found.append(1)\njob = J().f", []),
    ],
)
def test_a_change_that_is_lost_is_a_warning_and_a_cache_is_not(notebook, source, paths):
    report = notebook.check(_VARIABLES + source)
    assert (report.ok, sorted(each.path for each in report.warnings)) == (True, paths)


def test_a_typed_lambda_is_read_too(notebook):
    report = notebook.check(_VARIABLES, "lambda x: found.append(x)")
    assert "only a worker's copy" in report.warnings[0].message


def test_threads_share_the_notebooks_variables(notebook):
    notebook.run("from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor()")
    source = f"{_VARIABLES}def job(x): found.append(x)"
    assert notebook.check(source, source="pool.map(job, [1])").warnings == []
