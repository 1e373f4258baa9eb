"""Commands that several tests read."""

# A Photon ML job that hung with the cluster idle: its data was split four ways for 343 cores.
PHOTON = """spark-submit \\
  --class com.linkedin.photon.ml.cli.game.training.GameTrainingDriver \\
  --master yarn \\
  --num-executors 49 \\
  --executor-cores 7 \\
  --driver-memory 35G \\
  --executor-memory 35G \\
  photon-all_2.11.jar \\
  --input-data-directories /data/train \\
  --coordinate-configurations "name=global,feature.shard=global,min.partitions=4,max.iter=50" \\
  --training-task LOGISTIC_REGRESSION
"""
