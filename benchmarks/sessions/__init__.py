"""Whether verdicts agree with what real PySpark submits to real Hadoop."""
