"""The verdict on one case."""

from dataclasses import dataclass
from enum import Enum

from .answer import Answer, Result
from .case import Case, NoAnswer
from .engine import Cause, Engine, Failure, Planning

SEEDS = [step / 16 for step in range(1, 16)]


class Outcome(Enum):
    """From the best to the worst."""

    AGREED = "agreed"
    EXCUSED = "excused"
    SKIPPED = "skipped"
    ERRED = "erred"
    FAILED = "failed"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str
    """The same for every case of a kind, so that they can be counted."""
    detail: str = ""


def judge(case: Case, engine: Engine) -> Verdict:
    engine.load(case.tables)
    if isinstance(case.reference, Answer):
        return _by_answer(case, case.reference, engine)
    original = engine.run(case.original, Planning.DEFAULT)
    if isinstance(original, Failure):
        if original.cause is Cause.DATA and case.reference is NoAnswer.FAILS:
            return Verdict(Outcome.AGREED, "the original fails on its data, in the interpreter too")
        return _without_original(original)
    if case.reference is NoAnswer.UNSUPPORTED and _is_repeatable(case.original, original, engine):
        verdict = _check("optimized", case.optimized, Answer.in_any_order(original), engine)
        return verdict or Verdict(Outcome.AGREED, "original and optimized, as bags; the interpreter cannot run it")
    return _by_columns(case, case.reference, original, engine)


def _by_answer(case: Case, answer: Answer, engine: Engine) -> Verdict:
    """Both queries are held to the interpreter's answer, which alone knows the freedom that ties leave."""
    verdicts = [_check("original", case.original, answer, engine), _check("optimized", case.optimized, answer, engine)]
    if all(verdict and verdict.outcome is Outcome.ERRED for verdict in verdicts):
        return Verdict(Outcome.SKIPPED, "both queries meet an error in the engine that the interpreter does not")
    if verdicts[0] and verdicts[0].outcome is Outcome.ERRED:
        reason = "the original query meets an error that the optimized one avoids"
        verdicts[0] = Verdict(Outcome.EXCUSED, reason, verdicts[0].detail)
    found = [verdict for verdict in verdicts if verdict]
    agreed = Verdict(Outcome.AGREED, "original, optimized and interpreter")
    return max(found, key=lambda verdict: list(Outcome).index(verdict.outcome), default=agreed)


def _check(role: str, query: str, answer: Answer, engine: Engine) -> Verdict | None:
    """What there is to say of a query that should give this answer; nothing if it does."""
    result = engine.run(query, Planning.DEFAULT if role == "original" else Planning.KEEP_JOIN_ORDER)
    objection = _objection(answer, result)
    if objection is None:
        return None
    plain = engine.run(query, Planning.NONE)
    if _objection(answer, plain) is None:
        fault = "fails" if isinstance(result, Failure) else "is wrong"
        return Verdict(Outcome.EXCUSED, f"the {role} query {fault} only with the engine's optimizer on", objection)
    if role == "original" and isinstance(plain, Failure) and plain.cause is Cause.ENGINE:
        return _without_original(plain)
    if isinstance(result, Failure) and isinstance(plain, Failure) and plain.cause is Cause.DATA:
        return Verdict(Outcome.ERRED, f"the {role} query meets an error in its data", objection)
    return Verdict(Outcome.FAILED, f"the {role} query does not give the expected answer", objection)


def _by_columns(case: Case, why: NoAnswer, original: Result, engine: Engine) -> Verdict:
    optimized = engine.run(case.optimized, Planning.KEEP_JOIN_ORDER)
    if isinstance(optimized, Failure):
        if optimized.cause is Cause.QUERY:
            return Verdict(Outcome.FAILED, "the engine refuses the optimized query", optimized.message)
    elif optimized.columns != original.columns:
        return Verdict(Outcome.FAILED, "the columns change", f"{original.columns} become {optimized.columns}")
    reasons = {
        NoAnswer.UNDETERMINED: "ties decide an inner limit or a window",
        NoAnswer.UNSUPPORTED: "the result is random",
        NoAnswer.FAILS: "the interpreter meets an error that the engine does not",
    }
    return Verdict(Outcome.SKIPPED, f"rows not compared: {reasons[why]}")


def _without_original(failure: Failure) -> Verdict:
    if failure.cause is Cause.QUERY:
        return Verdict(Outcome.FAILED, "the engine refuses the original query", failure.message)
    reason = "fails on its data" if failure.cause is Cause.DATA else "is beyond the engine"
    return Verdict(Outcome.SKIPPED, f"the original query {reason}", failure.message)


def _is_repeatable(query: str, first: Result, engine: Engine) -> bool:
    answer = Answer.in_any_order(first)
    return all(_objection(answer, engine.run(query, Planning.DEFAULT, seed)) is None for seed in SEEDS)


def _objection(answer: Answer, result: Result | Failure) -> str | None:
    return result.message if isinstance(result, Failure) else answer.objection(result)
