"""A query plan as Spark prints it."""

JOIN_THEN_COUNT = """== Physical Plan ==
AdaptiveSparkPlan (20)
+- == Current Plan ==
   HashAggregate (12)
   +- ShuffleQueryStage (11){statistics}
      +- Exchange (10)
         +- * HashAggregate (9)
            +- * SortMergeJoin Inner (8)
               :- AQEShuffleRead (4), coalesced
               :  +- ShuffleQueryStage (3), Statistics(sizeInBytes=9.2 MiB, rowCount=4.00E+5)
               :     +- Exchange (2)
               :        +- Window (1)
               +- ShuffleQueryStage (7), Statistics(sizeInBytes=23.4 KiB, rowCount=1.00E+3)
                  +- Exchange (6)
                     +- Scan csv  (5)
+- == Initial Plan ==
   CollectLimit (14)
   +- Exchange (13)


(2) Exchange
Input [2]: [id#0L, shop#1L]
Arguments: hashpartitioning(shop#1L, day#2, 200), ENSURE_REQUIREMENTS, [plan_id=48]

(4) AQEShuffleRead
Arguments: coalesced

(5) Scan csv
Output [1]: [id#2L]

(6) Exchange
Arguments: hashpartitioning((a#3L % 7), 4), REPARTITION_BY_NUM, [plan_id=60]

(10) Exchange
Arguments: SinglePartition, ENSURE_REQUIREMENTS, [plan_id=70]
"""


def chain_of(*steps):
    """The plan of steps that each read the next. A step is its name, or that and its details."""
    tree, details = ["== Physical Plan =="], []
    for index, step in enumerate(steps):
        name, detail = (step, "") if isinstance(step, str) else step
        number = len(steps) - index
        done = ", Statistics(sizeInBytes=1.0 MiB)" if name == "ShuffleQueryStage" else ""
        tree.append(f"{'   ' * index}+- {name} ({number}){done}")
        details.append(f"({number}) {name}\n{detail}")
    return "\n\n".join(["\n".join(tree), *details])
