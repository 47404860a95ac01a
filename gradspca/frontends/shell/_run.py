"""Running a command."""

import sys
import warnings
from typing import Any

import gradspca
from gradspca._messages import speaking
from gradspca.frontends.shell._parser import FITTING, PREPARING, READING, options_of, parse


def main(arguments: list[str] | None = None) -> int:
    """Run the command line, and return its exit status: 0, 1 for an error, or 130 for Ctrl-C."""
    given = parse(arguments)
    try:
        with speaking("shell"), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", gradspca.GradspcaWarning)
            summary = _fit(given, caught)
    except (ImportError, MemoryError, OSError, RuntimeError, TypeError, ValueError) as error:
        _say("error", str(error) or "Out of memory. Raise --lam, or fit fewer genes.")
        return 1
    except KeyboardInterrupt:
        _say("error", "Interrupted.")
        return 130
    for message in dict.fromkeys(str(item.message) for item in caught):
        _say("warning", message)
    # A terminal that lacks a gene's letters must not fail a run whose results are written.
    encoding = sys.stdout.encoding or "utf-8"
    print(summary.encode(encoding, "backslashreplace").decode(encoding))
    return 0


def _fit(given: dict[str, Any], caught: list[warnings.WarningMessage]) -> str:
    from gradspca.frontends.shell._output import require_writable, write_results

    require_writable(given["out"], given["input"])
    preparing, fitting = options_of(given, PREPARING), options_of(given, FITTING)
    is_raw, report = preparing.pop("prepare_counts", False), ""
    if preparing and not is_raw:
        raise ValueError(f"--{next(iter(preparing)).replace('_', '-')} needs --prepare-counts.")
    data = gradspca.read(given["input"], backed=not is_raw, **options_of(given, READING))
    if is_raw:
        total, layer = (
            data.n_vars,
            fitting.pop("layer", "counts" if "counts" in data.layers else None),
        )
        data = gradspca.prepare_counts(data, layer=layer, verbose=False, **preparing)
        report = f"Kept {data.n_vars:,} expressed genes of {total:,}.\n"
    result = gradspca.fit(data, **fitting)
    write_results(result, given["out"], given["input"], [str(item.message) for item in caught])
    return report + result.summary()


def _say(kind: str, message: str) -> None:
    print(f"gradspca: {kind}: {' '.join(message.split())}", file=sys.stderr)
