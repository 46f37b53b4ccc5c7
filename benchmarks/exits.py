"""What the early exits cost: the model beside itself with every post going through all layers.

python benchmarks/exits.py DATA_FOLDER
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.metrics import roc_auc_score

from sesgo import Detector, bundle
from sesgo.analysis.audit import audit
from sesgo.analysis.evaluation import evaluate
from sesgo.analysis.markdown import table
from sesgo.benchmarks.audit_cases import audit_cases
from sesgo.benchmarks.selection import select
from sesgo.records import Example


def ranking(detector: Detector, examples: list[Example], language: str) -> float:
    """ROC AUC. Of EXIST's sexist posts it takes the direct ones, as `evaluate` does."""
    own = [
        e
        for e in examples
        if e.language == language
        and "sexist" in e.hard
        and (
            e.hard["sexist"] == ("no",)
            or "intention" not in e.targets
            or e.hard.get("intention") == ("direct",)
        )
    ]
    scores = [prediction.score or 0 for prediction in detector.predict_examples(own)]
    return roc_auc_score([example.hard["sexist"] == ("yes",) for example in own], scores)


def measures(detector: Detector) -> dict[str, tuple[float, ...]]:
    found = {}
    for name in ("edos", "exist-tweets"):
        data = select(Path(sys.argv[1]), detector.taxonomy, name=name)
        report = evaluate(detector, data)
        for language, own in report["by_language"].items():
            found[f"{name} {report['split']}, {language}"] = (
                own["macro_f1"],
                own["classes"]["yes"]["recall"],
                ranking(detector, data.examples, language),
            )
    for language, own in audit(detector)["by_language"].items():
        found[f"audit, {language}"] = (
            own["balanced_accuracy"],
            own["sexist_pass_rate"],
            ranking(detector, audit_cases(), language),
        )
    return found


shipped = Detector()
with TemporaryDirectory() as scratch:
    folder = shutil.copytree(shipped.bundle.folder, Path(scratch, "whole"))
    bundle.save(folder, shipped.bundle.manifest.without_exits())
    whole = measures(Detector(folder))
rows = [
    [name, *(a - b for a, b in zip(whole[name], own, strict=True))] for name, own in measures(shipped).items()
]
print(table(["Posts", "Macro-F1 lost (balanced accuracy on the audit)", "Recall lost", "ROC AUC lost"], rows))
