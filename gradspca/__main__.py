"""`python -m gradspca`."""

from gradspca.cli import main

raise SystemExit(main())
