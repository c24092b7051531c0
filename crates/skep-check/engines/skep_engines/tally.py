"""Counts verdicts, and says whether they are good enough."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .case import Case, Unrunnable
from .judge import Outcome, Verdict


@dataclass(frozen=True)
class Tally:
    verbose: bool = False
    may_err: float = 0
    """The share of cases that may end as erred."""
    must_agree: float = 0.9
    """So that a fault cannot hide among the skipped and excused cases."""

    def run(self, cases: Iterable[Case | Unrunnable], judge: Callable[[Case], Verdict]) -> bool:
        """Prints each fault and then the counts, and returns whether the cases pass."""
        counts: dict[Outcome, Counter[str]] = {outcome: Counter() for outcome in Outcome}
        for case in cases:
            if isinstance(case, Unrunnable):
                verdict = Verdict(Outcome.SKIPPED, case.reason)
            else:
                verdict = judge(case)
                self._show(case, verdict)
            counts[verdict.outcome][verdict.reason] += 1
        for outcome, reasons in counts.items():
            print(f"{reasons.total():6} {outcome.value}")
            for reason, count in reasons.most_common():
                print(f"{count:10} {reason}")
        complaint = self._complaint({outcome: reasons.total() for outcome, reasons in counts.items()})
        if complaint:
            print(f"error: {complaint}")
        return complaint is None

    def _show(self, case: Case, verdict: Verdict) -> None:
        faults = [Outcome.FAILED] if self.may_err else [Outcome.FAILED, Outcome.ERRED]
        if verdict.outcome in faults or (self.verbose and verdict.outcome is not Outcome.AGREED):
            print(f"{case.place}: {verdict.outcome.value}: {verdict.reason}\n{verdict.detail}")
            print(f"-- original\n{case.original}\n-- optimized\n{case.optimized}\n", flush=True)

    def _complaint(self, counts: dict[Outcome, int]) -> str | None:
        cases = sum(counts.values())
        if counts[Outcome.FAILED]:
            return "some cases have failed"
        if counts[Outcome.ERRED] > self.may_err * cases:
            return "too many cases have erred; --verbose shows them"
        if counts[Outcome.AGREED] <= self.must_agree * cases:
            return "too few cases agree; --verbose shows the others"
        return None
