"""The policy's limit on how full a queue, its ancestors and its partition may be."""

from collections.abc import Mapping

from jupyter_capacity.model.forecast import Forecast, Prediction
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.snapshot import Share
from jupyter_capacity.model.wording import percent_over, scarcest, sentence, usage


def over_threshold(
    forecast: Forecast, threshold_percent: float, reclaimed: Mapping[str, Resources]
) -> Prediction | None:
    """The forecast's prediction, reworded for the first level that is too full without
    `reclaimed`; None if there is no such level."""
    destination = forecast.lender or forecast.destination
    for level, share in forecast.levels:
        percent = share.used_percent
        if percent is None or percent <= threshold_percent:
            continue
        if _percent_without(forecast, share, reclaimed.get(level.path)) <= threshold_percent:
            continue
        figures = ""
        if share.cap is not None:
            used = destination.snapshot.counted(share.used)
            figures = f" ({usage(used, share.cap, scarcest(used, share.cap))})"
        subject, where = destination.level_name(level)
        is_root, limit = level.parent is None, f"{threshold_percent:g}%"
        blocked = f", so queue {destination.queue.path} must wait" if is_root else ""
        above = "" if level is destination.queue else "partition " if is_root else "parent "
        return forecast.prediction._replace(
            code="over_threshold",
            message=f"{sentence(subject)} is {percent_over(percent, threshold_percent)} full"
            f"{where}{figures}; the limit is {limit}{blocked}.",
            status=sentence(f"{above}over the {limit} limit"),
        )
    return None


def fullest_percent(forecast: Forecast) -> float | None:
    """The lowest threshold that lets the job pass. None if every one does."""
    if forecast.doubt and forecast.doubt_is_about_queue:
        return None
    reclaimed = forecast.reclaimed if forecast.with_preemption else {}
    levels = forecast.levels
    percents = (_percent_without(forecast, share, reclaimed.get(at.path)) for at, share in levels)
    return max(percents, default=None)


def _percent_without(forecast: Forecast, share: Share, reclaimed: Resources | None) -> float:
    percent = share.used_percent or 0
    if reclaimed is None or share.cap is None:
        return percent
    kept = forecast.destination.snapshot.counted(share.used).minus(reclaimed)
    return min(percent, 100 * kept.share_of(share.cap))
