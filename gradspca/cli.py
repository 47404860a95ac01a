"""The command line."""

import sys
import warnings
from typing import Any

import gradspca
from gradspca._messages import messages_for
from gradspca.frontends.shell._parser import COMMANDS, parse


def main(arguments: list[str] | None = None) -> int:
    """Run the command line, and return its exit status: 0, 1 for an error, or 130 for Ctrl-C."""
    given = parse(arguments)
    try:
        with messages_for("shell"), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", gradspca.GradspcaWarning)
            summary = _run(given, caught)
    except (ImportError, MemoryError, OSError, RuntimeError, TypeError, ValueError) as error:
        _say("error", str(error) or f"Out of memory. {COMMANDS[given['command']].saves_memory}")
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


def _run(given: dict[str, Any], caught: list[warnings.WarningMessage]) -> str:
    # Imported here, so that --help and a wrong flag answer at once.
    from gradspca.frontends.shell._commands import run_fit, run_modules
    from gradspca.frontends.shell._input import with_formulas
    from gradspca.frontends.shell._output import require_writable, write_results

    require_writable(given)
    given = with_formulas(given)
    outcome = run_fit(given) if given["command"] == "fit" else run_modules(given, caught)
    write_results(outcome, given, caught)
    return "\n".join(outcome.lines)


def _say(kind: str, message: str) -> None:
    print(f"gradspca: {kind}: {' '.join(message.split())}", file=sys.stderr)
