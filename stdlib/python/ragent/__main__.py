"""The `ragent` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's handler would only set a flag, which nothing looks at while the command runs.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(["ragent", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
