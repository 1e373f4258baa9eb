"""Why a running Spark job is slow or dies, from what its driver reports. Nothing here fetches."""
