"""A running application's own figures, from Spark's REST API. Everything here blocks."""
