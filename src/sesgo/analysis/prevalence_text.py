"""An estimate in words."""

from importlib.metadata import version

from sesgo.analysis.markdown import escape, table
from sesgo.analysis.prevalence import Estimate, Share


def percent(fraction: float) -> str:
    """One decimal, or two under 1%. Only none and all read as 0% and 100%."""
    if fraction in (0, 1):
        return f"{fraction:.0%}"
    if fraction < 0.01:
        return f"{fraction:.2%}" if fraction >= 0.0001 else "<0.01%"
    return f"{fraction:.1%}" if fraction <= 0.999 else ">99.9%"


def interval(share: Share) -> str:
    return f"{percent(share.low)} to {percent(share.high)}"


def _stated(share: Share | None) -> str:
    return (
        f"{percent(share.value)} (95% interval {interval(share)})" if share else "not known from these labels"
    )


def describe(estimate: Estimate) -> str:
    """The figures, a table for each grouping and the methods, as Markdown that reads well in a terminal."""
    overall = estimate.overall
    summary = [
        f"Prevalence: {_stated(overall.prevalence)}",
        f"Flag rate:  {percent(overall.flag_rate)}",
        f"Precision:  {_stated(estimate.precision)}",
        f"Recall:     {_stated(estimate.recall)}",
        f"Posts:      {overall.posts:,} scored; {estimate.unscored:,} unscored and left out",
        f"Labels:     {overall.labelled:,} of {estimate.drawn:,} drawn; {overall.positives:,} sexist",
    ]
    parts = ["\n".join(summary)]
    for column, groups in estimate.groups.items():
        rows = [
            (
                *(group.name, group.posts, percent(group.flag_rate), group.labelled),
                *((percent(share.value), interval(share)) if (share := group.prevalence) else (None, None)),
            )
            for group in groups
        ]
        parts.append(table((column, "posts", "flag rate", "labelled", "prevalence", "95% interval"), rows))
    return "\n\n".join([*parts, f"Methods. {escape(methods(estimate))}"])


def methods(estimate: Estimate) -> str:
    """A paragraph for a paper or a report."""
    overall, strata = estimate.overall, estimate.strata
    sizes = _listed([stratum.posts for stratum in strata])
    unanswered = estimate.drawn - overall.labelled
    sentences = [
        f"Sesgo {version('sesgo')} scored {overall.posts:,} posts with the model "
        f"{', '.join(estimate.models)} and flagged {overall.flagged:,} ({percent(overall.flag_rate)}).",
        estimate.unscored and f"Posts that could not be scored ({estimate.unscored:,}) are left out.",
        f"The scored posts were divided by verdict and score into strata of {sizes} posts, "
        f"and {estimate.drawn:,} were drawn at random within the strata "
        f"(seed {', '.join(map(str, estimate.seeds))}) onto a shuffled sheet that showed no scores.",
        f"Of these, {overall.labelled:,} were labelled ({_listed([s.labelled for s in strata])} by stratum), "
        f"{overall.positives:,} of them as sexist.",
        unanswered and f"Rows left without a label ({unanswered:,}) are taken to be missing at random.",
        f"Weighting each stratum by its size gives a prevalence of {_stated(overall.prevalence)}.",
        "The interval combines the strata's exact hypergeometric intervals by the method of variance "
        "estimates recovery (MOVER), widened to gamma limits where counts are small.",
        "It reflects sampling error, not errors in the labels.",
        f"The model's precision was {_stated(estimate.precision)} and its recall {_stated(estimate.recall)}.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))


def _listed(counts: list[int]) -> str:
    *others, last = (f"{count:,}" for count in counts)
    return f"{', '.join(others)} and {last}" if others else last
