"""What the early exits cost: the model beside itself with every post going through all layers.

python benchmarks/exits.py DATA_FOLDER
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from sesgo import Detector, bundle
from sesgo.analysis.audit import audit
from sesgo.analysis.evaluation import evaluate
from sesgo.analysis.markdown import table
from sesgo.benchmarks.selection import select


def measures(detector: Detector) -> dict[str, tuple[float, float]]:
    found = {}
    for name in ("edos", "exist-tweets"):
        report = evaluate(detector, select(Path(sys.argv[1]), detector.taxonomy, name=name))
        for language, own in report["by_language"].items():
            found[f"{name} {report['split']}, {language}"] = own["macro_f1"], own["classes"]["yes"]["recall"]
    for language, own in audit(detector)["by_language"].items():
        found[f"audit, {language}"] = own["balanced_accuracy"], own["sexist_pass_rate"]
    return found


shipped = Detector()
with TemporaryDirectory() as scratch:
    folder = shutil.copytree(shipped.bundle.folder, Path(scratch, "whole"))
    bundle.save(folder, shipped.bundle.manifest.without_exits())
    whole = measures(Detector(folder))
rows = [
    [name, *(a - b for a, b in zip(whole[name], own, strict=True))] for name, own in measures(shipped).items()
]
print(table(["Posts", "Macro-F1 lost (balanced accuracy on the audit)", "Recall lost"], rows))
