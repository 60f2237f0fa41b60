"""What every run asks of its study. One that has no study skips the slow statistics imports."""

from eigendex_ros.trials.planning.plan import Plan


def may_stop(plan: Plan) -> bool:
    """Whether the study's stopping rule needs no further trial."""
    if not plan.study:
        return False
    from eigendex_ros.trials.study.closing import decided

    return decided(plan)


def last_words(plan: Plan) -> str:
    """What remains of the study, or its result. Call once the nodes have gone."""
    if not plan.study:
        return ""
    from eigendex_ros.trials.study.closing import closing_text

    return f"\n{closing_text(plan)}\n"
