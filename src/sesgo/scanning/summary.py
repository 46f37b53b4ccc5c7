"""What a scan has done."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sesgo.records import Status
from sesgo.tables import Tally


@dataclass
class Summary:
    """The counts of a scan, updated as it runs."""

    statuses: Counter[str] = field(default_factory=Counter)
    flagged: int = 0
    resumed: int = 0
    """Results taken over from an unfinished scan."""
    restarted: bool = False
    """Whether results of an unfinished scan were dropped, because its input or settings were different."""
    passed_over: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """A message for each input that could not be read to its end."""
    tally: Tally = field(default_factory=Tally)

    @property
    def posts(self) -> int:
        return self.statuses.total()

    def count(self, record: Mapping[str, Any]) -> None:
        self.statuses[record["status"]] += 1
        self.flagged += bool(record["sexist"])

    def describe(self) -> str:
        """A few lines for a person to read."""
        counts = ", ".join(
            f"{self.statuses[status]:,} {status}" for status in Status if self.statuses[status]
        )
        noun = "post" if self.posts == 1 else "posts"
        lines = [
            f"{self.posts:,} {noun}: {counts}. {self.flagged:,} flagged as sexist." if counts else "0 posts."
        ]
        if {column.lower() for column in self.tally.text_columns} - {"text", "texto"}:
            lines.append(
                f"Text column: {', '.join(sorted(self.tally.text_columns))}. --text-column picks another."
            )
        if self.tally.not_posts:
            lines.append(
                f"Records that are not posts (likes, notices and the like): {self.tally.not_posts:,}."
            )
        if self.resumed:
            lines.append(f"Resumed after {self.resumed:,} results of an unfinished scan.")
        if self.restarted:
            lines.append(
                f"The input or the settings had changed: judged afresh from post {self.resumed + 1:,}."
            )
        if self.tally.rounded_ids:
            lines.append(
                f"Ids that look like 1.23E+18: {self.tally.rounded_ids:,}. "
                "A spreadsheet rounded them; the original export has the true ones."
            )
        if self.passed_over:
            names = ", ".join(map(str, self.passed_over[:3])) + (", ..." if self.passed_over[3:] else "")
            lines.append(
                f"Files passed over (other formats, earlier results): {len(self.passed_over):,} ({names})."
            )
        return "\n".join(lines)
