"""Cells that several test modules run."""

USES_PROVIDED = """
    db = sqlite3.connect(":memory:")
    def fetch(): return db.execute("select 6").fetchone()[0]
    class Scaler:
        def scale(self, value): return value * settings["scale"]
    def job(): return Scaler().scale(fetch())
    """
