"""How a model behaves on the functional suite."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from sesgo.analysis.evaluation import Report, answer, answers_to
from sesgo.analysis.markdown import escape, table
from sesgo.benchmarks.audit_cases import ABOUT_SEXISM, audit_cases
from sesgo.runtime import Detector
from sesgo.taxonomy import EDOS, EXIST_TWEETS, SEXIST

_CATEGORY = EDOS["category"]


def audit(detector: Detector) -> Report:
    """Pass rates by behaviour and language, and every failure. A case that is not scored fails.

    For a model with EXIST's meaning, `left_out` names the behaviours whose right answer differs.
    """
    left_out = ABOUT_SEXISM if detector.taxonomy.meaning == EXIST_TWEETS.meaning else ()
    cases = [case for case in audit_cases() if case.source not in left_out]
    expected = {case.source: case.hard[SEXIST.name] == ("yes",) for case in cases}
    passes: dict[tuple[str, str], list[bool]] = defaultdict(list)
    categories: dict[str, list[bool]] = defaultdict(list)
    failures = []
    for case, prediction in zip(cases, detector.predict_many(case.text for case in cases), strict=True):
        passes[case.language, case.source].append(prediction.sexist == expected[case.source])
        if prediction.sexist != expected[case.source]:
            failures.append(
                {
                    "behaviour": case.source,
                    "language": case.language,
                    "text": case.text,
                    "status": prediction.status.value,
                    "score": prediction.score,
                }
            )
        if _CATEGORY.name in case.hard and answers_to(_CATEGORY, detector.taxonomy):
            categories[case.language].append(
                tuple(answer(prediction, _CATEGORY)) == case.hard[_CATEGORY.name]
            )

    languages = sorted({case.language for case in cases})

    def summary(chosen: list[str]) -> Report:
        sexist, harmless = (
            fmean(
                passed
                for (language, behaviour), own in passes.items()
                if language in chosen and expected[behaviour] == side
                for passed in own
            )
            for side in (True, False)
        )
        return {
            "cases": sum(case.language in chosen for case in cases),
            "balanced_accuracy": (sexist + harmless) / 2,
            "sexist_pass_rate": sexist,
            "harmless_pass_rate": harmless,
            "category_accuracy": _share(right for language in chosen for right in categories[language]),
        }

    return {
        "model": detector.name,
        "threshold": detector.threshold,
        **summary(languages),
        "by_language": {language: summary([language]) for language in languages},
        "behaviours": {
            behaviour: {
                "sexist": sexist,
                "pass_rate": {language: _share(passes[language, behaviour]) for language in languages},
            }
            for behaviour, sexist in expected.items()
        },
        "left_out": list(left_out),
        "failures": failures,
    }


def describe(report: Report, *, failures: bool = False) -> str:
    """The report of `audit` as Markdown without a title, fit for a terminal or a section of a model card."""
    languages = report["by_language"]
    measures = ["balanced_accuracy", "sexist_pass_rate", "harmless_pass_rate", "category_accuracy"]
    parts = [
        f"{escape(report['model'])} at threshold {report['threshold']:.3f} fails "
        f"{len(report['failures']):,} of {report['cases']:,} model-written cases.",
        table(
            ["measure", *languages],
            ([name.replace("_", " "), *(own[name] for own in languages.values())] for name in measures),
        ),
        table(
            ["behaviour", "right answer", *(f"passed, {language}" for language in languages)],
            (
                [name, "sexist" if own["sexist"] else "not sexist", *own["pass_rate"].values()]
                for name, own in report["behaviours"].items()
            ),
        ),
    ]
    if report["left_out"]:
        parts.append(
            "Left out, because this model counts describing or criticising sexism as sexist: "
            f"{', '.join(report['left_out'])}."
        )
    if failures and report["failures"]:
        parts.append("Failed cases, with their scores. Some are offensive.")
        parts.append("\n".join(map(_failure, report["failures"])))
    return "\n\n".join(parts)


def _failure(case: Report) -> str:
    score = case["status"] if case["score"] is None else f"{case['score']:.2f}"
    return f"- {case['behaviour']}, {case['language']}, {score}: {escape(case['text'])}"


def _share(outcomes: Iterable[bool]) -> float | None:
    outcomes = list(outcomes)
    return fmean(outcomes) if outcomes else None
